#!/usr/bin/env bats
# Each rank logs the signal or the MPI_Abort that ended it, and where it was.
# bats file_tags=slow

setup() {
    load ../helpers
    load ../exit/endings
    use_mpi
}

# same_end CAUSE COMMAND...: the job's status is what it is without the shim, and rank 1 logs CAUSE.
# $NATIVE_STDERR is what the job printed without the shim.
same_end() {
    mpirun_native 2 "${@:2}"
    assert_failure
    local expected=$status
    NATIVE_STDERR=$stderr
    rm -rf logs
    mpirun_shim 2 ACCSHIM_LOG_DIR=logs "${@:2}"
    # Hydra merges the statuses of all ranks, among them those that it killed, in no fixed way.
    if [[ $MPI_FAMILY == openmpi ]]; then
        assert_equal "$status" "$expected"
    fi
    assert_failure
    assert_equal "$(endings 1)" "$1"
}

@test "SIGTERM to the launcher leaves each rank's call and line" {
    compile_mpi endings.c
    # Open MPI's usual grace, which the other tests do without.
    unset OMPI_MCA_odls_base_sigkill_timeout PRTE_MCA_odls_base_sigkill_timeout
    with_deadline sh -c 'echo $$ >launcher; exec "$@"' sh "$MPIRUN" -n 2 \
        env "LD_PRELOAD=$SHIM" ACCSHIM_LOG_DIR=logs ./endings hang </dev/null &
    wait_until test -e waiting
    kill -TERM "$(<launcher)"
    wait $! || true

    assert_equal "$(endings 0) $(endings 1)" "SIGTERM SIGTERM"
    assert_ended_at endings.c waits 0
    assert_regex "$(ending_frames libmpi 0)" MPI_Sendrecv
    assert_equal "$(last_ending 1 | jq -r .call)" MPI_Finalize
}

@test "a fault is logged with its line, and MPI's own handler runs once" {
    compile_mpi endings.c
    same_end SIGSEGV ./endings fault
    assert_ended_at endings.c "the fault" 1
    # In the MPICH family the handler is UCX's, and only Debian's build installs it.
    local notice='Process received signal|Caught signal 11' count=0
    [[ $MPI_FAMILY != openmpi && $MPI != mpich4 ]] || count=1
    assert_equal "$(grep -cE "$notice" <<<"$NATIVE_STDERR") $(grep -cE "$notice" <<<"$stderr")" \
        "$count $count"
    [[ $MPI != openmpi4 ]] || refute_stderr --partial libaccshim
}

@test "MPI_Abort is logged with its code and line" {
    compile_mpi endings.c
    same_end MPI_Abort ./endings abort
    assert_equal "$(last_ending 1 | jq .code)" 3
    assert_ended_at endings.c "the abort" 1
}

# bats test_tags=only:openmpi4,only:mpich4
@test "from Fortran" {
    compile_mpi endings.F90
    same_end MPI_Abort ./endings abort
    assert_equal "$(last_ending 1 | jq .code)" 3
    assert_ended_at endings.F90 "the abort" 1
    same_end SIGSEGV ./endings fault
    assert_ended_at endings.F90 "the fault" 1
    assert_stderr --partial "Backtrace for this error"
    refute_stderr --regexp "on_handled|signals\.c"
}

# bats test_tags=only:openmpi4,only:mpich4
@test "from Python, whose own handler runs once" {
    use_python mpi4py
    same_end MPI_Abort "$PYTHON" "$HERE/endings.py" abort
    same_end SIGSEGV "$PYTHON" "$HERE/endings.py" fault
    assert_equal "$(grep -c 'Fatal Python error' <<<"$stderr")" 1
    run "$SHIM_COMMAND" report logs
    assert_line --regexp "rank 1 +SIGSEGV outside MPI, at <module> endings.py:13$"
    refute_line --partial "called from"
}
