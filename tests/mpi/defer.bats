#!/usr/bin/env bats
# ACCSHIM_FINALIZE=defer.

setup() {
    load ../helpers
    load mpi
    use_mpi
}

# assert_tally_is_cured ARGUMENT...
assert_tally_is_cured() {
    mpirun_native 1 "$@"
    assert_refused

    mpirun_shim 2 ACCSHIM_FINALIZE=defer "$@"
    assert_success
    assert_output "total 3"
    assert_equal "$(<letters)" ab
    assert_finding "error: mpi-after-finalize: MPI_Allreduce called after MPI_Finalize (runs)" 2
    assert_finding "error: " 2
    assert_stderr --partial "static object 'g_tally'"
}

@test "a destructor in the executable reduces and writes a file" {
    compile_mpi -o tally tally.cpp -x c "$HERE/tally-host.c" -x none
    assert_tally_is_cured ./tally
}

@test "so does one in a linked library" {
    compile_mpi -o libtally.so tally.cpp
    compile_mpi tally-host.c -Wl,--no-as-needed ./libtally.so
    assert_tally_is_cured ./tally-host
}

@test "so does one in a plugin" {
    compile_mpi -o libtally.so tally.cpp
    compile_mpi tally-host.c
    assert_tally_is_cured ./tally-host ./libtally.so
}

@test "callbacks and MPI_Finalized look as they do without the shim" {
    compile_mpi callbacks.c
    mpirun_native 2 ./callbacks
    assert_success
    assert_output $'withdrawn: finalized 0\nnewer: finalized 0\nolder: finalized 0\nmain: finalized 1'
    local native=$output

    for finalize in now defer; do
        mpirun_shim 2 ACCSHIM_FINALIZE=$finalize ACCSHIM_VERBOSITY=note ./callbacks
        assert_success
        assert_output "$native"
        refute_findings
    done
}

@test "the buffer of MPI_Bsend may be freed after MPI_Finalize, or used and taken back" {
    compile_mpi buffered-send.c
    mpirun_shim 2 ACCSHIM_FINALIZE=defer ./buffered-send
    assert_success
    assert_silent

    mpirun_shim 2 ACCSHIM_FINALIZE=defer ./buffered-send late
    assert_success
    assert_output $'given back 1\ngiven back 1'
}

# MPICH 4.3 and 5 take leave of their launcher in an exit handler, so there the first _exit has the
# other ranks killed, with or without the shim.
# bats test_tags=not:mpich43,not:mvapich,not:mpich5-abi
@test "_exit runs the real finalize, and keeps its status" {
    compile_mpi callbacks.c
    mpirun_shim 2 ACCSHIM_FINALIZE=defer ACCSHIM_LOG_DIR=log ./callbacks 0
    assert_success
    assert_line "main: finalized 1"
    assert_silent
    assert_events 2 mpi-finalized 1

    mpirun_shim 2 ACCSHIM_FINALIZE=defer ./callbacks 3
    assert_failure 3
    assert_silent
}

@test "a late collective on one rank ends the job at the deadline" {
    compile_mpi -o lonely teardown-timeout-collective.cpp
    mpirun_native 2 ./lonely
    assert_refused

    mpirun_shim 2 ./lonely
    assert_refused
    assert_finding "error: mpi-after-finalize: MPI_Barrier called after MPI_Finalize (aborts)" 1

    mpirun_shim 2 ACCSHIM_FINALIZE=defer ACCSHIM_TIMEOUT=0.5 ./lonely
    assert_failure
    assert_finding "warning: teardown-timeout: " 1
    assert_stderr --partial "static object 'open_journal()::journal'"
}

# MPICH 5 takes leave of Hydra in an exit handler, and only if MPI is finalized by then. Without
# that, the first rank to end has the others killed.
# bats test_tags=only:mpich5-abi
@test "the launcher hears of a deferred finalize" {
    compile -o liblinger.so linger.c
    compile_mpi callbacks.c -Wl,--no-as-needed ./liblinger.so
    mpirun_shim 2 ACCSHIM_FINALIZE=defer ./callbacks
    assert_success
    assert_line "rank 1 ends"

    compile_mpi failing-exit.c -Wl,--no-as-needed ./liblinger.so
    for runner in mpirun_native mpirun_shim; do
        $runner 2 ACCSHIM_FINALIZE=defer ./failing-exit
        assert_failure 3
        assert_line "rank 1 ends"
    done
}
