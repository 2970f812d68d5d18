// Leaves a mebibyte of device memory to the end of the process.
#include "check.h"

int main()
{
    void *grid;
    CHECK(cudaMalloc(&grid, 1 << 20));
    CHECK(cudaMemset(grid, 0, 1 << 20));
}
