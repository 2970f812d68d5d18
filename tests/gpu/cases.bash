# What tests/gpu/run builds and runs.

# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # tests/gpu/run sets the paths, and steps.bash reads the rest.

programs=$root/tests/cuda
tracer=("$gpu/trace.c" -Xlinker --wrap=dlsym)

has_cublas() {
    [[ -e $toolkit/include/cublas_v2.h ]]
}

has_compilers() {
    [[ -e $toolkit/include/nvrtc.h && -e $toolkit/include/nvJitLink.h ]]
}

# build NAME: makes ./NAME, or ./NAME-static and ./NAME-shared.
build() {
    case $1 in
    conformance) compile_c "$1" "$gpu"/conformance/*.c ;;
    cuda-*) compile_c "$1" "$programs/$1".c* ;;
    with_openmpi) compile_c "$1" "$programs/$1.c" "${mpi_flags[@]}" ;;
    measure | driver-workload) compile_c "$1" "$gpu/measure/$1.c" ;;
    load-plugin) compile_c "$1" "$gpu/runtime/$1.c" ;;
    bind-driver) compile_c "$1" "$gpu/$1.c" ;;
    plugin-host) compile_c "$1" "$programs/$1.cpp" ;;
    driver-questions) compile_c "$1" "$gpu/questions/driver.c" ;;
    compilers) link_runtime "$1" none "$gpu/questions/$1.c" -lnvrtc -lnvJitLink ;;
    trace-set-device) link_runtime "$1" static "$gpu/$1.c" "${tracer[@]}" ;;
    runtime-release) link_runtime "$1" static "$gpu/questions/$1.c" "${tracer[@]}" ;;
    static-lender.so | shared-lender.so)
        link_runtime "$1" "${1%-*}" -shared -Xcompiler -fPIC "$programs/plugin.cpp"
        ;;
    plugin.so) link_runtime "$1" static -shared -Xcompiler -fPIC "$gpu/runtime/correct.cu" ;;
    runtime-workload) compile_cuda "$1" "$gpu/measure/$1.cu" ;;
    cublas-handle) compile_cuda "$1" "$gpu/runtime/$1.cu" -lcublas ;;
    halo) compile_c "$1" "$root/demo/$1.cpp" -O0 "${mpi_flags[@]}" ;;
    exchange | reset-before-finalize) compile_cuda "$1" "$gpu/runtime/$1.cu" "${mpi_flags[@]}" ;;
    *) compile_cuda "$1" "$gpu/runtime/$1.cu" ;;
    esac
}

# hazard ID[:SCENARIO] NATIVE SHIMMED [VAR=VALUE...]: the program that is named after a hazard.
hazard() {
    local id=${1%:*} scenario=()
    [[ $1 != *:* ]] || scenario=("${1#*:}")
    check "${1/:/-}" "$2" "$3" ": $id: " ACCSHIM_VERBOSITY=note "${@:4}" "./$id" "${scenario[@]}"
}

hazard_cases() {
    local late='destructor .*gave 4 status 3' stale='.*cuMemFree.* status 3' ok='status 0' scenario
    check cuda-after-shutdown-release "$late" "destructor $ok" 'cuMemFree .*\(absorbed\)' \
        ./cuda-after-shutdown release
    hazard cuda-after-shutdown:query "$late" "destructor device [0-9]+ of [0-9]+ $ok"
    hazard cuda-after-shutdown:work "$late" "destructor copy: 0, value 42 $ok" ACCSHIM_TEARDOWN=late
    hazard cuda-after-shutdown:pinned 'destructor .*status [^0].*' "destructor pinned 7 $ok"
    hazard cuda-during-exit "read 42 $ok" "read 42 $ok"
    for scenario in after_destroy after_reset after_last_release; do
        hazard "cuda-stale-handle:$scenario" "$stale" "$ok"
    done
    hazard cuda-after-fork ".*gave 3 child: 3 $ok" ".*gave 3 child: 3 $ok"
    hazard cuda-no-context '.*gave 3 status 3' "on device 0 on device 0 $ok" ACCSHIM_DEVICE=0
    hazard cuda-unused-context "$ok" "$ok" ACCSHIM_LAZY=off
    hazard cuda-leak:leave_many "$ok" "$ok"
    hazard cuda-leak:leave_ipc "$ok" "$ok"
    hazard cuda-leak:leave_all "$ok" "$ok"
    check cuda-leak-free_all "(cu[A-Za-z]+: 0 )+$ok" "(cu[A-Za-z]+: 0 )+$ok" '' ./cuda-leak free_all
}

conformance_cases() {
    local seconds_each=120
    conforms conformance ./conformance
    conforms conformance-with-shim "LD_PRELOAD=$shim" ./conformance --no-hazards
    # A program that imports dlopen gets stand-ins only so.
    conforms conformance-lazy-all "LD_PRELOAD=$shim" ACCSHIM_LAZY=all ./conformance --no-hazards
}

# Every difference is printed, since each is a separate thing to fix.
conforms() {
    local name=$1 log=$results/logs/$1
    ready "$@" || return 0
    if attempt "$@" && ! grep -q '^accshim.*error' "$log.err"; then
        pass "$name ($(grep -c '^ok' "$log.out") checks)"
    else
        fail "$name" "$(awk '/^DIFFERS/ { print $2 }' "$log.out" | xargs)" "$log.err"
        sed -n "s|^  \($gpu/\)\?|       |p" "$log.out"
    fi
}

# runtime_cases VARIANT static|shared [VAR=VALUE]
runtime_cases() {
    local variant=$1 runtime=$2 late="error: cuda-after-shutdown.*static object"
    shift 2
    check "correct-$variant" 'total 42 status 0' 'total 42 status 0' '' "$@" "./correct-$runtime"
    # Whether a failed free ends the program depends on Thrust's version.
    check "thrust-global-$variant" 'last 99 status .*' 'last 99 status 0' "$late 'g_values'" \
        "$@" "./thrust-global-$runtime"
    check "kernel-in-destructor-$variant" 'result 4 count 0 status 0' 'result 0 count 2 status 0' \
        "$late 'g_counter'" "$@" "./kernel-in-destructor-$runtime"
    # Without the shim, the driver may wait for the kernel, or unmap the flag.
    seconds_each=15 check "stop-in-destructor-$variant" '.*' 'stopped 1 status 0' '' \
        "$@" "./stop-in-destructor-$runtime"
    check "read-after-exit-$variant" 'total 42 status 0' 'total 42 status 0' '' \
        "$@" "./read-after-exit-$runtime"
    check "leak-$variant" 'status 0' 'status 0' 'note: cuda-leak: .*size: 1(\.0)? MiB.* leak\.cu:7' \
        ACCSHIM_VERBOSITY=note "$@" "./leak-$runtime"
    check "failed-kernel-$variant" 'status 0' 'status 0' 'error: cuda-exit-error: .*719' \
        "$@" "./failed-kernel-$runtime"
    check "stall-$variant" 'status 0' 'status 0' 'warning: cuda-stall: .* stall\.cu:13' \
        ACCSHIM_STALL=1 "$@" "./stall-$runtime"

    if has_cublas; then
        check "cublas-handle-$variant" '.*' 'sum 6 results 0 0 0 status 0' "$late 'g_blas'" \
            "$@" "./cublas-handle-$runtime"
    else
        skip "cublas-handle-$variant" "the toolkit has no cuBLAS"
    fi
    if has_mpi; then
        check "reset-before-finalize-$variant" '.*' 'received 42 status 0' \
            'error: cuda-destroyed-before-mpi' \
            "${mpi_settings[@]}" "$@" "./reset-before-finalize-$runtime"
    else
        skip "reset-before-finalize-$variant" "the bundle has no MPI"
    fi
}

set_device_cases() {
    local way eager='eager 1 used 1 stray 0 status 0' delayed='eager 0 used 1 stray 0 status 0'
    check set-device-shared "$eager" "$eager" '' ./set-device-shared
    check set-device-static-lazy-all "$eager" "$eager" '' ACCSHIM_LAZY=all ./set-device-static
    for way in kernel malloc stream query driver thread; do
        check "set-device-lazy-all-$way" "$eager" "$delayed" '' \
            ACCSHIM_LAZY=all ./set-device-shared "$way"
    done
}

plugin_cases() {
    local lazy start="main: 0 plugin's newer plugin's older"
    for lazy in driver all; do
        check "runtime-in-plugin-lazy-$lazy" 'total 42 status 0' 'total 42 status 0' '' \
            "ACCSHIM_LAZY=$lazy" ./load-plugin ./plugin.so
    done
    check late-in-plugin-static "$start late: 4 status 0" "$start late: 0 status 0" '.*' \
        ./plugin-host late ./static-lender.so
    check late-in-plugin-shared "$start late: 4 status 0" "$start late: 0 status 0" \
        "cuda-after-shutdown.*'g_pool'" ./plugin-host late ./shared-lender.so
}

# binds NAME mask|first PROGRAM: with a rank for each device, no two ranks use the same one.
binds() {
    local name=bind-$2-$1 log=$results/logs/bind-$2-$1 count=${device%% *} rank logs=()
    local seen=$count
    [[ $2 == first ]] || seen=1
    ready "$name" "$3" || return 0
    # The kernel knows nothing of simulated devices, so only a list can name them.
    local list=()
    ! $simulated || list=("CUDA_VISIBLE_DEVICES=$(seq --separator=, 0 $((count - 1)))")
    for ((rank = 0; rank < count; rank++)); do
        attempt "$name.$rank" "LD_PRELOAD=$shim" "ACCSHIM_BIND=$2" "${list[@]}" \
            OMPI_COMM_WORLD_{,LOCAL_}RANK="$rank" OMPI_COMM_WORLD_{,LOCAL_}SIZE="$count" "$3"
        logs+=("$log.$rank".{out,err})
    done
    if (($(grep -h "^sees $seen uses " "${logs[@]}" | sort -u | wc -l) != count)); then
        fail "$name" "each of $count ranks should see $seen, and use its own" "${logs[@]}"
    elif grep -qE '^(accshim|status [^0])' "${logs[@]}"; then
        fail "$name" "each rank should succeed in silence" "${logs[@]}"
    else
        pass "$name ($count devices)"
    fi
}

bind_cases() {
    binds "$1" mask "$2"
    binds "$1" first "$2"
}

# With one device no context is stray, so the shim must be silent.
stray_cases() {
    local way runtime finding='' one='value 42 status 0' two='value 42 value 42 status 0'
    ((${device%% *} == 1)) || finding='warning: cuda-stray-context: .*device 0.*stray-context\.cu'
    for runtime in static shared; do
        for way in free query pin; do
            check "stray-$way-$runtime" "$one" "$one" "$finding" "./stray-context-$runtime" "$way"
        done
        check "stray-none-$runtime" "$one" "$one" '' "./stray-context-$runtime" none
        check "stray-work-$runtime" "$two" "$two" '' "./stray-context-$runtime" work
    done
}

# On the simulator these show only that the programs run: the answers are its own assumptions.
driver_questions() {
    local seconds_each=120 context unavailable program=./compilers
    ask pinned "Is pinned memory readable after the driver's shutdown?" ./driver-questions pinned
    ask dead-handles "Which calls crash on dead streams, events and contexts?" \
        ./driver-questions dead_handles
    ask persistent-kernel "Does a bare exit wait for a running kernel?" \
        ./driver-questions persistent_kernel
    has_compilers || unavailable="the toolkit has no NVRTC or no nvJitLink" program=
    for context in made unmade; do
        ask "compilers-$context" "What do NVRTC and nvJitLink do if the context is $context?" \
            "$program" "$context"
    done
}

runtime_questions() {
    ask runtime-release "How does a static runtime release its primary context?" ./runtime-release
    ask late-free "Does a held static runtime's late cudaFree reach cuMemFree? If so it is named." \
        "LD_PRELOAD=$shim" ./plugin-host late ./static-lender.so
}

python_cases() {
    local package lazy python=${PYTHON:-python3} seconds_each=90 reason=${unavailable:-} unavailable
    for package in torch cupy numba jax; do
        unavailable=$reason
        "$python" -c "import importlib.util as u; exit(not u.find_spec('$package'))" 2>/dev/null ||
            unavailable="$package is not installed"
        for lazy in driver all; do
            check "$package-lazy-$lazy" 'sum 512 status 0' 'sum 512 status 0' '' \
                "ACCSHIM_LAZY=$lazy" "$python" "$gpu/runtime/with_$package.py"
        done
    done
}

# measure NAME WORKLOAD [VAR=VALUE]
measure() {
    local seconds_each=60 settings=(ACCSHIM_VERBOSITY=quiet "${@:3}")
    record "measure-$1-idle" measurements.txt "${settings[@]}" ./measure "$shim" "$2"
    record "measure-$1-launch" measurements.txt "${settings[@]}" ./measure "$shim" "$2" launch
}

run_cases() {
    local unavailable=
    record trace-set-device set-device-calls.txt ./trace-set-device
    conformance_cases
    hazard_cases
    mpi_cases
    launched halo
    bind_cases driver ./bind-driver
    measure driver ./driver-workload
    driver_questions

    ! $simulated || unavailable="needs a GPU: the CUDA runtime cannot run on the simulator"
    runtime_cases static static
    runtime_cases shared shared
    runtime_cases lazy-all shared ACCSHIM_LAZY=all
    launched exchange
    set_device_cases
    plugin_cases
    bind_cases static ./bind-static
    bind_cases shared ./bind-shared
    stray_cases
    runtime_questions
    measure runtime ./runtime-workload-shared ACCSHIM_LAZY=all
    python_cases
}
