// The last kernel fails, and the program never waits for it.
#include "check.h"

__global__ void fail()
{
    __trap();
}

int main()
{
    fail<<<1, 1>>>();
    CHECK(cudaGetLastError());
}
