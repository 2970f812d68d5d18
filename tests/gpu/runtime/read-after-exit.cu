// Pinned memory is read after every exit handler, the runtime's own among them.
#include "check.h"

static int *total;

__attribute__((destructor)) static void print_total()
{
    printf("total %d\n", *total);
}

int main()
{
    CHECK(cudaMallocHost(&total, sizeof *total));
    *total = 42;
}
