// Two ranks swap device memory through a CUDA-aware MPI.
//
// usage: exchange correct|forget|late
#include <cstring>
#include <mpi.h>
#include <vector>

#include "check.h"

struct Exchange {
    MPI_Comm comm = MPI_COMM_NULL;
    int *sent = nullptr, *received = nullptr;

    void close()
    {
        if (comm == MPI_COMM_NULL)
            return;
        MPI_Comm_free(&comm);
        CHECK(cudaFree(sent));
        CHECK(cudaFree(received));
    }

    ~Exchange()
    {
        close();
    }
} g_exchange;

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "correct";
    const int count = 1 << 20; // Large enough to go from device to device.
    const size_t bytes = count * sizeof(int);
    int rank;
    CHECK(cudaSetDevice(0));
    MPI_Init(nullptr, nullptr);
    MPI_Comm_dup(MPI_COMM_WORLD, &g_exchange.comm);
    MPI_Comm_rank(g_exchange.comm, &rank);

    std::vector<int> values(count, 41 + rank);
    CHECK(cudaMalloc(&g_exchange.sent, bytes));
    CHECK(cudaMalloc(&g_exchange.received, bytes));
    CHECK(cudaMemcpy(g_exchange.sent, values.data(), bytes, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    MPI_Sendrecv(g_exchange.sent, count, MPI_INT, 1 - rank, 0, g_exchange.received, count, MPI_INT,
                 1 - rank, 0, g_exchange.comm, MPI_STATUS_IGNORE);
    CHECK(cudaMemcpy(values.data(), g_exchange.received, bytes, cudaMemcpyDeviceToHost));
    if (rank == 0)
        printf("received %d\n", values.back());
    fflush(stdout);
    MPI_Barrier(g_exchange.comm);

    if (std::strcmp(way, "late") != 0)
        g_exchange.close();
    if (std::strcmp(way, "forget") != 0)
        MPI_Finalize();
}
