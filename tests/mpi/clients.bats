#!/usr/bin/env bats
# The interfaces, and the other ways in which a job reaches MPI.

setup() {
    load ../helpers
    load mpi
    use_mpi
}

@test "the constants and handle widths are those of mpi.h" {
    need_file "$BUILD_DIR/tests/unit/libproduct.a"
    compile_mpi abi.c -fPIC "-I$SOURCE_DIR/shim" "$BUILD_DIR/tests/unit/libproduct.a"
    run_native ./abi
    assert_success
    case $MPI in
    openmpi*) assert_output "Open MPI" ;;
    mpich5-abi) assert_output "MPI standard ABI" ;;
    *) assert_output MPICH ;;
    esac
}

@test "the table of calls agrees with mpi.h" {
    run_native OMPI_CC=gcc MPICH_CC=gcc "$SOURCE_DIR/scripts/mpi-table" "$MPICC"
    assert_success
    assert_output ""
}

# bats test_tags=only:openmpi4
@test "the table's script finds a missing row, a wrong one and an unknown one" {
    mkdir -p scripts shim/mpi
    cp "$SOURCE_DIR/scripts/mpi-table" scripts
    sed -e '/(Cart_sub,/d' -e 's/(Comm_split, 4, CREATE, HANDLE(COMM, 3/(Comm_split, 4, CREATE, HANDLE(COMM, 2/' \
        -e '$a MPI_CALL(Pready, 2, WORK)' "$SOURCE_DIR/shim/mpi/calls.def" >shim/mpi/calls.def
    run_native scripts/mpi-table "$MPICC"
    assert_failure 1
    assert_line "MPI_CALL(Cart_sub, 3, CREATE, HANDLE(COMM, 2), ON(0))"
    assert_line --partial "MPI_Comm_split: the prototype calls for"
    assert_line "MPI_Pready: not in mpi.h"
}

@test "a static that owns MPI is left alone, in the executable and in a library" {
    compile_mpi -o inside environment.cpp -x c "$HERE/empty.c" -x none
    compile_mpi -o libenvironment.so environment.cpp
    compile -o beside empty.c -Wl,--no-as-needed,--allow-shlib-undefined ./libenvironment.so
    for program in ./inside ./beside; do
        mpirun_shim 2 ACCSHIM_VERBOSITY=note $program
        assert_success
        assert_output $'finalize 0\nfinalize 0'
        refute_findings
    done
}

@test "a client that loads MPI locally and calls through dlsym is cured" {
    compile_mpi tool-client.c
    local library
    library=$(ldd tool-client | awk '$1 ~ /^libmpi(ch|_abi)?\.so/ { print $3 }')
    compile_mpi by-dlsym.c -Wl,--as-needed
    run ldd by-dlsym
    refute_output --partial libmpi
    mpirun_native 1 ./by-dlsym "$library"
    assert_refused

    mpirun_shim 1 ./by-dlsym "$library"
    assert_success
    assert_output "status 0"
    assert_stack "the communicator was created at" "$(place by-dlsym.c created)"
}

# Debian builds it for Open MPI 4 alone. conda-forge's for MPICH 5 uses MPICH's own interface.
# bats test_tags=not:mpich4,not:mpich3,not:mpich43,not:intel,not:mvapich
@test "mpi4py: a free at the interpreter's shutdown is absorbed, and a correct script left alone" {
    use_python mpi4py
    local script=$TESTS_DIR/harm/late_free.py
    mpirun_native 2 "$PYTHON" "$script" finalize
    assert_refused

    mpirun_shim 2 "$PYTHON" "$script" finalize
    assert_success
    assert_output "total 3"
    assert_finding "error: mpi-after-finalize: MPI_Comm_free called after MPI_Finalize (absorbed)" 2
    assert_stack "MPI_Comm_free called" late_free.py:16
    assert_stack "was created at" late_free.py:13
    assert_stack "was finalized at" late_free.py:24

    mpirun_shim 2 "$PYTHON" "$script"
    assert_success
    assert_output "total 3"
    assert_silent
}

@test "an MPI that is started behind the shim's back is left alone" {
    compile_mpi -o libstarter.so unseen-init.c -DPLUGIN
    compile_mpi unseen-init.c -fPIC
    mpirun_shim 1 ACCSHIM_MPI_INIT=single ./unseen-init ./libstarter.so
    assert_success
    assert_output "size 1"
    assert_silent
}

# Open MPI has sessions from version 5, and not over UCX. Intel MPI refuses MPI_Init beside one.
# bats test_tags=not:intel,not:openmpi4,not:openmpi5-ucx,not:mpich3
@test "sessions are left alone, whatever the options" {
    compile_mpi session.c
    mpirun_shim 2 ACCSHIM_TEARDOWN=early ACCSHIM_FINALIZE=defer ACCSHIM_MPI_INIT=single \
        ACCSHIM_VERBOSITY=note ./session
    assert_success
    assert_output $'sum 2\nsum 2'
    refute_findings
}

@test "a PMPI tool before or after the shim sees each call once, and so does the shim" {
    compile_mpi -o libtool.so tool.c
    compile_mpi tool-client.c
    for preload in "$PWD/libtool.so:$SHIM" "$SHIM:$PWD/libtool.so"; do
        mpirun_native 1 ACCSHIM_FINALIZE=defer ACCSHIM_VERBOSITY=note \
            env "LD_PRELOAD=$preload" ./tool-client
        assert_success
        assert_output "tool: 1 init, 2 dup, 3 barrier, 2 free"
        refute_findings

        mpirun_native 1 ACCSHIM_VERBOSITY=note env "LD_PRELOAD=$preload" ./tool-client late
        assert_success
        assert_output "tool: 1 init, 2 dup, 3 barrier, 1 free"
        assert_finding "error: " 1
        assert_finding "note: mpi-leak: " 1
        assert_stack "the communicator was created at" "$(place tool-client.c second)"
    done
}

@test "a job works when only some ranks have the shim" {
    compile_mpi tidy.c
    mpirun_native 1 ACCSHIM_LOG_DIR=log ./tidy : -n 1 env "LD_PRELOAD=$SHIM" ./tidy
    assert_success
    assert_output "sum 1, 11 released"
    assert_silent
    assert_events 1 mpi-finalized 1
}

# bats test_tags=only:openmpi4
@test "a serial stub passes through" {
    compile -o libmpi.so serial-stub.c -DLIBRARY
    compile serial-stub.c ./libmpi.so
    run_shim ACCSHIM_VERBOSITY=note ./serial-stub
    assert_success
    assert_output "1 2 7"
    refute_findings
}

# bats test_tags=only:openmpi4
@test "with no MPI at all, weak references lead to harmless answers" {
    compile no-mpi.c -fPIC
    run_shim ./no-mpi
    assert_success
    assert_output "0 0 1 0"
    assert_silent
}
