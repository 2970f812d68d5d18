#!/usr/bin/env bats
# Which words of the command accshim run takes for the launcher's.
# shellcheck disable=SC2016  # Other shells expand what is in single quotes.
# bats file_tags=slow

load ../helpers

# Prints its preload and its arguments.
PROGRAM=(/bin/sh -c 'echo "$LD_PRELOAD $*"' sh)

setup() {
    LIBRARY=$(realpath "$SHIM")
}

accshim_run() {
    run_native "$SHIM_COMMAND" run "$@" </dev/null
}

# echo_launcher NAME ARGUMENT...: $output is what a launcher of this name would be given.
echo_launcher() {
    mkdir -p bin
    printf '#!/bin/sh\nprintf "%%s\\n" "$@"\n' | tee bin/ompi_info >"bin/$1"
    chmod +x bin/*
    accshim_run "bin/$1" "${@:2}"
}

# assert_knows_options NAME SETTING: after each line of ./options, the launcher gets a SETTING for
# LD_PRELOAD. One word too few or too many for any option leaves a SETTING without the shim.
assert_knows_options() {
    local words
    assert [ "$(wc -l <options)" -gt 20 ]
    read -ra words <<<"$(sed "s/\$/ $2=libm.so.6/" options | tr '\n' ' ')"
    echo_launcher "$1" "${words[@]}" >/dev/null
    assert_equal "$(grep -m 1 -B 3 '=libm.so.6$' <<<"$output")" ""
    assert_equal "$(grep -c "=libm.so.6:$LIBRARY" <<<"$output")" "$(wc -l <options)"
    refute_stderr --partial "is unknown"
}

@test "every option of srun and sbatch is known, with its number of values" {
    need_file "$DEPS_DIR/slurm/plugins"
    compile -o print.so print-options.c
    printf '%s\n' ClusterName=none SlurmctldHost=localhost "PluginDir=$DEPS_DIR/slurm/plugins" \
        >slurm.conf
    for name in srun sbatch; do
        run_native "SLURM_CONF=$PWD/slurm.conf" "LD_PRELOAD=$PWD/print.so" \
            "$DEPS_DIR/slurm/usr/bin/$name" true
        echo "$output" >options
        assert_knows_options "$name" --export=LD_PRELOAD
    done
}

@test "every option of Open MPI is known, with its number of values" {
    use_mpi openmpi5
    compile -o print.so print-options.c
    with_deadline env "LD_PRELOAD=$PWD/print.so" "$MPIRUN" -n 1 true |
        sed -E '/^--(.*mca|(prepend|append)-env) /s/$/ true/' >options
    assert_knows_options mpirun "-x LD_PRELOAD"

    use_mpi openmpi4
    with_deadline "$MPIRUN" --help all |
        sed -nE 's/^ {0,3}(-[^ ]*\|)?(-[^ |]+)(( <arg[01]>)*).*/\2\3/p' | grep -v -e --help >options
    assert_knows_options orterun "-x LD_PRELOAD"
}

@test "Open MPI: a program's arguments arrive as they were, in each part of a job" {
    local arguments=(-x LD_PRELOAD=mine.so --app -x)
    for mpi in openmpi4 openmpi5; do
        use_mpi "$mpi"
        accshim_run "$MPIRUN" -np 1 --bind-to none -x LD_PRELOAD=libm.so.6 "${PROGRAM[@]}" \
            "${arguments[@]}"
        assert_output "libm.so.6:$LIBRARY ${arguments[*]}"
        accshim_run "$MPIRUN" -n 1 "${PROGRAM[@]}" --mca mca_base_env_list HOME
        assert_output "$LIBRARY --mca mca_base_env_list HOME"
    done
    for name in orterun mpirun; do
        echo_launcher "$name" -n 1 app -x LD_PRELOAD=a : --x LD_PRELOAD=b -- app -x LD_PRELOAD=c
        assert_equal "$(grep -x 'LD_PRELOAD.*' <<<"$output" | xargs)" \
            "LD_PRELOAD LD_PRELOAD=a LD_PRELOAD=b:$LIBRARY LD_PRELOAD=c"
    done
    echo_launcher orterun -qx LD_PRELOAD=a app
    assert_line "LD_PRELOAD=a:$LIBRARY"
    echo_launcher mpirun --hostf hosts --x=LD_PRELOAD=a app
    assert_line "--x=LD_PRELOAD=a:$LIBRARY"
}

@test "Open MPI: each part of a job keeps the preload that it has without the command" {
    local job=(-n 1 -x LD_PRELOAD=libm.so.6 "${PROGRAM[@]}" first : -n 1 "${PROGRAM[@]}" second)
    local native
    for mpi in openmpi4 openmpi5; do
        use_mpi "$mpi"
        run_native "$MPIRUN" "${job[@]}" </dev/null
        assert_line "libm.so.6 first"
        native=$(sed -n 's/ second$//p' <<<"$output")
        accshim_run "$MPIRUN" "${job[@]}"
        assert_line "libm.so.6:$LIBRARY first"
        assert_line "${native:+$native:}$LIBRARY second"
    done
}

@test "a launcher is found behind timeout and the like, but not among a program's arguments" {
    local prefix
    echo_launcher srun
    echo_launcher orterun
    for prefix in "timeout -k 5 60" "nice -n 1 nohup"; do
        # shellcheck disable=SC2086  # Each prefix is several words.
        accshim_run $prefix bin/srun --export=NONE app
        assert_line --regexp '^--export=LD_PRELOAD,'
    done
    accshim_run timeout 60 bin/orterun app
    assert_output --regexp $'^-x\nLD_PRELOAD\n.*\napp$'

    accshim_run timeout 60 echo bin/srun --export=NONE
    assert_output "bin/srun --export=NONE"
}

@test "Hydra: the ranks keep what env and stdbuf set ahead of the launcher" {
    use_mpi mpich4
    accshim_run env ASAN_OPTIONS=detect_leaks=0 "$MPIRUN" -n 1 printenv ASAN_OPTIONS
    assert_output detect_leaks=0
    accshim_run timeout 60 stdbuf -oL "$MPIRUN" -n 1 printenv LD_PRELOAD
    assert_output --regexp "^$LIBRARY:.*libstdbuf"
}

@test "Hydra: a program's arguments arrive as they were, in each part of a job" {
    local arguments=(--env LD_PRELOAD mine.so -genv LD_PRELOAD=mine.so)
    for mpi in mpich4 mpich5-abi intel; do
        use_mpi "$mpi"
        accshim_run "$MPIRUN" -ppn 3 -print-all-exitcodes --genv=LD_PRELOAD libm.so.6 \
            -n 1 "${PROGRAM[@]}" "${arguments[@]}" : \
            -n 1 -envnone "${PROGRAM[@]}" none : \
            -n 1 -envlist PATH -env LD_PRELOAD=libdl.so.2 "${PROGRAM[@]}" list
        assert_success
        assert_line "libm.so.6:$LIBRARY ${arguments[*]}"
        assert_line "libm.so.6:$LIBRARY none"
        assert_line "libdl.so.2:$LIBRARY list"
    done

    # Intel's mpirun is a script.
    PATH=${MPIRUN%/*}:$PATH accshim_run mpirun -genvnone -perhost 1 -n 1 "${PROGRAM[@]}" script
    assert_output "$LIBRARY script"
}

@test "srun: a program that this node lacks keeps its arguments" {
    echo_launcher srun -l /in/a/container --export=NONE
    assert_output $'-l\n/in/a/container\n--export=NONE'
}

@test "what follows an unknown flag and a word is left alone, with a warning" {
    echo_launcher srun --site-flag word --export=NONE app
    assert_line --export=NONE
    assert_stderr --partial "--site-flag is unknown, so --export=NONE after it is left"

    echo_launcher srun --site-flag=word --site-switch --export=NONE --other-switch app
    assert_line --regexp '^--export=LD_PRELOAD,'
    refute_stderr --partial "is unknown"
}

@test "a flag that lacks its value is the launcher's to refuse" {
    echo_launcher srun --export
    assert_output --export
    echo_launcher mpiexec.hydra -genv LD_PRELOAD
    assert_output --regexp $'\n-genv\nLD_PRELOAD$'
}
