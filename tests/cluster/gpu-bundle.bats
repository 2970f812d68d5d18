#!/usr/bin/env bats
# The whole suite for a GPU, taken from its bundle and run on the simulator.

load ../helpers

setup() {
    use_toolkit
    export CUDA_HOME=${NVCC%/bin/nvcc}
}

@test "the bundle is under 50 MB, and runs on the simulator with nothing from this tree" {
    need_file "$DEPS_DIR/openmpi5"
    need_command strace
    run make --silent -C "$BUILD_DIR" gpu-bundle
    assert_success
    assert [ "$(stat -c %s "$BUILD_DIR/accshim-gpu.tar.gz")" -lt 50000000 ]
    tar xf "$BUILD_DIR/accshim-gpu.tar.gz"

    TEST_TIMEOUT=900 run_native GPU_SECONDS=850 strace --follow-forks --seccomp-bpf --quiet=all \
        --successful-only --signal=none --trace=openat,execve --output=opened \
        accshim-gpu/run --simulator
    assert_success
    assert_line --regexp '^ok   conformance \([0-9]+ checks\)$'
    assert_line --partial "ok   cuda-destroyed-before-mpi"
    assert_line --partial "ok   ranks-halo"
    assert_line --partial "skip thrust-global-static: needs a GPU"
    assert_line --regexp '^  launch, ns +native [0-9.]+ .* shim [0-9.]+ '
    refute_line --partial "the bundle has no MPI"
    assert_line "ok   bind-mask-driver (4 devices)"

    run cat results/answers.txt
    assert_line "  after the shutdown, pinned memory of a primary context: readable"
    assert_line --regexp '^  cuEventQuery\(dead.event\) after a reset: returns [1-9]'
    assert_line --regexp '^  the exit takes [0-9.]+ s$'

    run cat results/set-device-calls.txt
    assert_output --regexp 'cudaSetDevice\(0\).*cuInit = 0.*cudaGetDevice'
    # UCX and libnl look for optional settings and plugins where they were installed.
    local outside
    outside=$(grep -F -e "\"$SOURCE_DIR/" -e "\"$BUILD_DIR/" -e "\"$DEPS_DIR/" opened |
        grep -vF -e "$CUDA_HOME/" -e /openmpi5/etc/ -e '/openmpi5/lib/ucx"') || true
    assert_equal "$outside" ""
    run grep -E 'execve\("[^"]*/(make|auto[a-z]*|bats|mpi[a-z]*|prte[a-z]*)"' opened
    assert_equal "$(grep -vF /accshim-gpu/mpi/bin/ <<<"$output")" ""
}
