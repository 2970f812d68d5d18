"""Leaves an array alive when the interpreter ends."""
import os

os.environ.update(JAX_PLATFORMS="cuda", XLA_PYTHON_CLIENT_PREALLOCATE="false")

import jax.numpy  # noqa: E402

values = jax.numpy.ones((8, 8))
print("sum", int((values @ values).sum()))
