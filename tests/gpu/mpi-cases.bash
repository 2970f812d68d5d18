# The cases of tests/gpu/run that use the bundle's CUDA-aware Open MPI.

# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # tests/gpu/run sets the paths, and steps.bash reads the rest.

# shellcheck source=tests/helpers/mpi.bash
source "$root/tests/helpers/mpi.bash"

mpi_flags=("-I$root/mpi/include" "-L$root/mpi/lib" -l:libmpi.so.40 -Xlinker "-rpath=$root/mpi/lib")
mpi_settings=(
    {OPAL,PMIX,PRTE}"_PREFIX=$root/mpi" "HWLOC_PLUGINS_PATH=$root/mpi"
    OMPI_MCA_opal_cuda_support=true OMPI_MCA_pml=ob1 OMPI_MCA_btl=self OMPI_MCA_osc=sm
    "OMPI_MCA_coll=basic,libnbc,self" "HWLOC_COMPONENTS=-gl,-opencl,-cuda,-nvml,-pci,-linuxio"
)

has_mpi() {
    [[ -d $root/mpi ]]
}

mpi_cases() {
    local unavailable program=./with_openmpi
    has_mpi || unavailable="the bundle has no MPI" program=
    check mpi-correct 'status 0' 'status 0' '' \
        "${mpi_settings[@]}" "$program" context init finalize release
    check cuda-destroyed-before-mpi '.*' 'status 0' 'error: cuda-destroyed-before-mpi' \
        "${mpi_settings[@]}" "$program" context init reset finalize
}

# launched FUNCTION: runs it if `two_ranks` can start a job on a network of its own.
launched() {
    local MPI_ISOLATION two_ranks
    hide_network
    two_ranks=(
        "${mpi_settings[@]}" "OMPI_MCA_btl=self,sm,smcuda" OMPI_MCA_smsc=^cma
        "OMPI_PRTERUN=$root/mpi/bin/prterun" PRTE_MCA_prte_if_include=lo
        PMIX_MCA_pcompress_base_silence_warning=1
        "UCX_TLS=self,posix,cuda_copy,cuda_ipc" OMPI_MCA_opal_common_ucx_{tls,devices}"=any"
        "${MPI_ISOLATION[@]}" "$root/mpi/bin/mpirun" --allow-run-as-root --oversubscribe -n 2
    )
    if ! has_mpi; then
        skip "ranks-$1" "the bundle has no MPI"
    elif ! "${MPI_ISOLATION[@]}" true 2>/dev/null; then
        skip "ranks-$1" "needs ip, and permission to make a network namespace"
    else
        "ranks_$1"
    fi
}

# The README's job.
ranks_halo() {
    check ranks-halo '.*status [^0].*' '(rank [01]: [^:]* sum 3 ){2}status 0' \
        "cuda-after-shutdown.*'g_field'.*mpi-after-finalize.*'g_halo'" "${two_ranks[@]}" ./halo
}

ranks_exchange() {
    local pml job ok='received 42 status 0' late="mpi-after-finalize.*'g_exchange'"
    for pml in ob1 ucx; do
        job=("${two_ranks[@]}" --mca pml "$pml" ./exchange-static)
        check "ranks-exchange-$pml" "$ok" "$ok" '' "${job[@]}" correct
        check "ranks-exchange-$pml-forget" '.*status [^0].*' "$ok" mpi-missing-finalize \
            "${job[@]}" forget
        check "ranks-exchange-$pml-late" '.*status [^0].*' "$ok" "$late" "${job[@]}" late
        check "ranks-exchange-$pml-defer" '.*status [^0].*' "$ok" "$late" \
            ACCSHIM_FINALIZE=defer "${job[@]}" late
    done
}
