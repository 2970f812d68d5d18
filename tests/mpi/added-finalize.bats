#!/usr/bin/env bats
# The finalize that the shim adds or defers never spoils an exit that works without it. Most runs
# have no launcher, since one may fail a job that does not finalize.

setup() {
    load ../helpers
    load mpi
    use_mpi
}

alone_native() {
    run_native "${MPI_ISOLATION[@]}" "$@"
}

# alone_shim VAR=VALUE COMMAND...
alone_shim() {
    rm -rf log
    run_native "${MPI_ISOLATION[@]}" env "LD_PRELOAD=$SHIM" ACCSHIM_LOG_DIR=log "$@"
}

# Prints a member of each mpi-missing-finalize in the logs.
missing() {
    jq -r --arg member "$1" 'select(.id == "mpi-missing-finalize") | .[$member]' log/*.jsonl
}

assert_done() {
    assert_success
    assert_output "done"
}

# assert_only_reported REASON WHAT...
assert_only_reported() {
    local what
    for what in "${@:2}"; do
        echo "left behind: $what"
        alone_native ./left-behind "$what"
        assert_done

        alone_shim ./left-behind "$what"
        assert_done
        assert_equal "$(missing outcome)" reported
        assert_regex "$(missing message)" "the shim adds none, since .*$1"
        assert_events 1 mpi-finalized 0
    done
}

# assert_defer_is_harmless WHAT...
assert_defer_is_harmless() {
    local what
    for what in "$@"; do
        echo "left behind: $what"
        alone_native ./left-behind "$what" finalize
        assert_done

        alone_shim ACCSHIM_FINALIZE=defer ./left-behind "$what" finalize
        assert_done
        assert_events 1 mpi-finalized 1
    done
}

@test "no finalize is added over a buffer, window, file or request" {
    compile_mpi left-behind.c -ldl
    assert_only_reported buffer buffer
    assert_only_reported "window or file" window file
    assert_only_reported request request completed-request
}

# bats test_tags=not:openmpi4,not:openmpi5,not:openmpi5-ucx,not:mpich3
@test "nor over those of MPI 4" {
    compile_mpi left-behind.c -ldl
    assert_only_reported buffer large-buffer
    assert_only_reported window large-window large-shared-window large-created-window
    assert_only_reported request exchange-request large-request copy-request
    assert_only_reported "cannot tell" session-window
    assert_defer_is_harmless large-buffer
}

# bats test_tags=only:mpich5-abi
@test "a communicator's buffer keeps a finalize from being added or deferred" {
    compile_mpi left-behind.c -ldl
    assert_only_reported buffer comm-buffer large-comm-buffer
    assert_defer_is_harmless comm-buffer large-comm-buffer
    assert_stderr --partial "MPI_Finalize is not deferred"
}

@test "no finalize is added that would run a callback whose data may be gone" {
    compile_mpi left-behind.c -ldl
    assert_only_reported callback self-callback state-callback datatype-callback
    [[ $MPI == openmpi5* ]] || assert_only_reported callback world-callback

    compile_mpi -o libplugin.so left-behind-plugin.c -DTIDY
    assert_only_reported callback plugin
}

@test "nor one whose code is gone" {
    compile_mpi left-behind.c -ldl
    compile_mpi -o libplugin.so left-behind-plugin.c
    assert_only_reported callback closed-plugin
}

@test "a deferred finalize runs no callback later than the program's would have" {
    compile_mpi left-behind.c -ldl
    compile_mpi -o libplugin.so left-behind-plugin.c
    assert_defer_is_harmless world-callback datatype-callback closed-plugin
}

@test "what has been taken back, or lasts, is no obstacle" {
    compile_mpi left-behind.c -ldl
    compile_mpi -o libplugin.so left-behind-plugin.c
    for what in detached-buffer static-buffer deleted-callback static-callback plugin; do
        echo "left behind: $what"
        alone_shim ./left-behind $what
        assert_done
        assert_equal "$(missing outcome)" finalized
        assert_events 1 mpi-finalized 1
    done
}

# bats test_tags=only:openmpi4
@test "a request that was waited for is none where the job would fail without a finalize" {
    compile_mpi left-behind.c -ldl
    mpirun_native 1 ./left-behind completed-request
    assert_failure
    mpirun_shim 1 ACCSHIM_LOG_DIR=log ./left-behind completed-request
    assert_done
    assert_equal "$(missing outcome)" finalized
}

@test "the finding says finalized only after the finalize has returned" {
    compile_mpi left-behind.c -ldl
    alone_shim ./left-behind nothing
    assert_finding "error: mpi-missing-finalize: the process exits with status 0 and has not called MPI_Finalize (finalized)" 1
    run jq -r 'select(.event == "hazard" or .event == "mpi-finalized") | .event' log/*.jsonl
    assert_output $'mpi-finalized\nhazard'
}

release_once_logged() {
    wait_until grep -qrs "waits for the other ranks" log
    touch go
}

@test "a rank that is kept waiting says so while it waits, and only once" {
    compile_mpi leaves-early.c
    release_once_logged 3>&- &
    mpirun_shim 2 ACCSHIM_TIMEOUT=1000 ACCSHIM_LOG_DIR=log ./leaves-early
    wait $!
    assert_success
    assert_finding "error: mpi-missing-finalize: " 1
    assert_equal "$(missing rank)" 0
    assert_events 2 mpi-finalized 1
}

@test "if the others never come, it does not claim to have finalized" {
    compile_mpi leaves-early.c
    mpirun_native 2 ./leaves-early
    [[ $MPI_FAMILY == mpich ]] || assert_failure

    mpirun_shim 2 ACCSHIM_TIMEOUT=0.1 ACCSHIM_LOG_DIR=log ./leaves-early
    assert_failure
    assert_equal "$(missing outcome)" reported
    assert_regex "$(missing message)" "waits for the other ranks"
}

# bats test_tags=only:mpich4
@test "a rank that waits in vain has written its files" {
    compile_mpi unflushed.c
    mpirun_native 2 ./unflushed
    assert_equal "$(<result)" 42

    rm result
    mpirun_shim 2 ACCSHIM_TIMEOUT=1000 ./unflushed
    assert_equal "$(<result)" 42
}

# bats test_tags=only:openmpi4
@test "that flush does not wait for a thread that reads stdin" {
    compile_mpi unflushed.c
    alone_shim ./unflushed reader
    assert_success
    assert_equal "$(<result)" 42
    assert_equal "$(missing outcome)" finalized
}

# bats test_tags=not:openmpi5,not:openmpi5-ucx,not:mpich5-abi
@test "a Fortran rank that stops has written its units, though the deadline ends it" {
    compile_mpi unflushed.f90
    mpirun_shim 2 ACCSHIM_TIMEOUT=0.1 ./unflushed
    assert_failure
    assert_finding "warning: teardown-timeout: MPI_Finalize" 1
    refute_stderr --regexp 'SIGSEGV|exit-crash'
    assert_equal "$(cat numbered new)" $'42\n42'
}

# assert_workers_are_no_obstacle COMPILER
assert_workers_are_no_obstacle() {
    local reason="the shim adds none, since another thread may be inside MPI" policy
    TEST_CC=$1 compile_mpi -o openmp mpi-missing-finalize-openmp.c -fopenmp
    for policy in passive active; do
        alone_shim OMP_WAIT_POLICY=$policy ./openmp idle
        assert_success
        assert_output "3 threads"
        assert_equal "$(missing outcome)" finalized
    done

    alone_shim ./openmp thread
    assert_regex "$(missing message)" "$reason\$"
    alone_shim ./openmp parallel
    assert_regex "$(missing message)" "$reason: exit was called in an OpenMP parallel region"
    assert_events 1 mpi-finalized 0
}

# bats test_tags=only:openmpi4
@test "libgomp's idle workers do not prevent the finalize, but a thread inside MPI does" {
    assert_workers_are_no_obstacle gcc
    mpirun_native 1 ./openmp idle
    assert_failure
}

# bats test_tags=only:mpich4
@test "nor do LLVM's" {
    need_command clang
    assert_workers_are_no_obstacle clang
    assert_regex "$(readelf --dynamic openmp)" 'libomp\.so'
}

# bats test_tags=only:openmpi4
@test "the explanation and the manual give each reason for adding no finalize" {
    local reason count=0
    while read -r reason; do
        assert grep -qF -- "- $reason" <("$SHIM_COMMAND" explain mpi-missing-finalize)
        assert grep -qF "| $reason |" "$SOURCE_DIR/docs/mpi.md"
        count=$((count + 1))
    done < <(sed -n 's/.*NOT_ADDED "\(.*\)".*/\1/p' "$SOURCE_DIR/shim/mpi/forgotten.c")
    assert [ $count -ge 8 ]
}
