# How tests/gpu/run builds a program, runs a case and keeps the score. A failure never ends the run:
# time on a GPU is scarce, so one run must show everything that is wrong.

# shellcheck shell=bash
# shellcheck disable=SC2154  # tests/gpu/run sets the paths.

passed=0 failed=0 skipped=0
planning=false
planned=()

say() {
    echo "$1" | tee -a "$results/summary.txt"
}

pass() {
    passed=$((passed + 1))
    say "ok   $1"
}

skip() {
    ! $planning && [[ $1 =~ ${GPU_ONLY:-} ]] || return 0
    skipped=$((skipped + 1))
    say "skip $1: $2"
}

# fail NAME REASON [LOG...]
fail() {
    failed=$((failed + 1))
    say "FAIL $1: $2"
    (($# < 3)) || tail --verbose --lines=12 "${@:3}" | cut -c 1-200 | sed 's/^/       /'
}

# compile_c NAME SOURCE [FLAG...]: a driver program, in C or C++. The simulator serves the linker
# as a stub; the program loads whichever driver the node has.
compile_c() {
    local compiler=(gcc -D_GNU_SOURCE=)
    [[ $2 != *.cpp ]] || compiler=(g++)
    "${compiler[@]}" -g -O2 -pthread "-I$root"/{include,tests,tests/sim/include} \
        -o "$1" "${@:2}" "$simulator/libcuda.so.1" -ldl
}

# link_runtime OUTPUT static|shared ARGUMENT...
link_runtime() {
    nvcc -cudart "$2" -o "$1" "${@:3}" -Xlinker "$simulator/libcuda.so.1" \
        -Xlinker "-rpath=$toolkit/lib64:$toolkit/lib"
}

# compile_cuda NAME SOURCE [FLAG...]: NAME-static and NAME-shared, after their runtimes.
compile_cuda() {
    local architecture=(-arch=native) runtime
    ! $simulated || architecture=()
    nvcc -g "${architecture[@]}" -c -o "$1.o" "$2" "-I$root/mpi/include" || return
    for runtime in static shared; do
        link_runtime "$1-$runtime" "$runtime" "$1.o" "${@:3}"
    done
}

# Goes through the cases without running them, and builds the programs that they name, as many at
# once as there are processors.
build_programs() {
    local name running=()
    planning=true
    run_cases
    planning=false
    for name in $(printf '%s\n' "${planned[@]}" | sort -u); do
        if ((${#running[@]} >= $(nproc))); then
            wait "${running[0]}"
            running=("${running[@]:1}")
        fi
        build "$name" >"$results/logs/$name.build.log" 2>&1 9>&- &
        running+=("$!")
    done
    ((${#running[@]} == 0)) || wait "${running[@]}"
}

# ready NAME COMMAND...: succeeds if the case is to run. Otherwise its verdict has been given.
ready() {
    local name=$1 word program
    [[ $name =~ ${GPU_ONLY:-} ]] || return
    for word in "${@:2}"; do
        [[ $word == ./* ]] || continue
        program=${word#./} program=${program%-static} program=${program%-shared}
        if $planning; then
            planned+=("$program")
        elif [[ ! -e $word || $(ldd "$word") == *"not found"* ]]; then
            fail "$name" "$word was not built or cannot load" "$results/logs/$program.build.log"
            return 1
        fi
    done
    ! $planning || return
    if [[ -n ${unavailable:-} ]]; then
        skip "$name" "$unavailable"
    elif ((SECONDS >= ${GPU_SECONDS:-540})); then
        fail "$name" "not run: out of time"
    else
        return 0
    fi
    return 1
}

# attempt LOG [VAR=VALUE...] COMMAND...: writes LOG.out, with the status last, and LOG.err.
attempt() {
    local log=$results/logs/$1 limit=$((${GPU_SECONDS:-540} - SECONDS))
    ((limit <= ${seconds_each:-40})) || limit=${seconds_each:-40}
    ((limit >= 5)) || limit=5
    # The braces send the shell's own word on a crash to the log too.
    { timeout --kill-after=5 "$limit" env "${@:2}"; } >"$log.out" 2>"$log.err" </dev/null 9>&-
    local status=$?
    echo "status $status" >>"$log.out"
    return "$status"
}

one_line() {
    tr -d '\0' <"$1" | paste -s -d ' '
}

# check NAME NATIVE SHIMMED FINDING [VAR=VALUE...] COMMAND...
#
# Runs a command without the shim and with it. NATIVE and SHIMMED are regular expressions for its
# whole output, on one line and followed by "status N". FINDING is one for what the shim says;
# if it is empty, the shim must be silent.
check() {
    local name=$1 native=$2 shimmed=$3 finding=$4 log=$results/logs/$1
    shift 4
    ready "$name" "$@" || return 0
    attempt "$name.native" "$@"
    attempt "$name.shim" "LD_PRELOAD=$shim" "ACCSHIM_LOG_DIR=$log.events" "$@"

    if ! [[ $(one_line "$log.shim.out") =~ ^($shimmed)$ ]]; then
        fail "$name" "with the shim, expected: $shimmed" "$log".{native,shim}.{out,err}
    elif [[ -z $finding ]] && grep -q '^accshim' "$log.shim.err"; then
        fail "$name" "the shim should be silent" "$log.shim.err"
    elif ! [[ $(one_line "$log.shim.err") =~ $finding ]]; then
        fail "$name" "the shim should say: $finding" "$log.shim.err"
    elif ! [[ $(one_line "$log.native.out") =~ ^($native)$ ]]; then
        fail "$name" "without the shim, expected: $native" "$log".native.{out,err}
    else
        pass "$name (without the shim: $(one_line "$log.native.out" | cut -c 1-60))"
    fi
}

# succeeds NAME [VAR=VALUE...] COMMAND...: a case that passes if the command does.
succeeds() {
    local log=$results/logs/$1
    if attempt "$@"; then
        pass "$1"
    else
        fail "$1" "$(tail -n 1 "$log.out")" "$log".{out,err}
    fi
}

# ask NAME QUESTION [VAR=VALUE...] COMMAND...: adds the answer to answers.txt, with the first line
# of each finding. No answer is wrong, but a program that gives none fails.
ask() {
    local name=question-$1 question=$2 log=$results/logs/question-$1
    shift 2
    ready "$name" "$@" || return 0
    succeeds "$name" "$@"
    {
        echo "$question"
        { grep -vx 'status 0' "$log.out"; grep '^accshim' "$log.err"; } | sed 's/^/  /'
    } >>"$results/answers.txt"
}

# record NAME FILE [VAR=VALUE...] COMMAND...: adds a command's output to a file of the results.
record() {
    local name=$1 file=$results/$2 log=$results/logs/$1
    shift 2
    ready "$name" "$@" || return 0
    succeeds "$name" "$@"
    echo "$name" >>"$file"
    head -n -1 "$log.out" >>"$file"
}
