"""Compiles a kernel, and leaves its array alive when the interpreter ends."""
import numpy
from numba import cuda


@cuda.jit
def fill(values):
    values[cuda.grid(1)] = 8


values = cuda.to_device(numpy.zeros(64))
fill[1, 64](values)
print("sum", int(values.copy_to_host().sum()))
