// Waits for a kernel of four seconds.
#include "check.h"

__global__ void dawdle()
{
    for (int milliseconds = 0; milliseconds < 4000; milliseconds++)
        __nanosleep(1000000);
}

int main()
{
    dawdle<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
}
