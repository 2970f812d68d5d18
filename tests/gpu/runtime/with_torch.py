"""Uses forked workers, a graph and NCCL, and leaves tensors alive when the interpreter ends."""
import os

import torch
import torch.distributed
import torch.utils.data

os.environ["NCCL_SOCKET_IFNAME"] = "lo"
torch.cuda.set_device(0)
torch.distributed.init_process_group(
    "nccl", store=torch.distributed.HashStore(), rank=0, world_size=1
)
values = torch.zeros(8, 8, device="cuda")
for batch in torch.utils.data.DataLoader(
    torch.ones(8, 8), batch_size=8, num_workers=2, pin_memory=True
):
    values += batch.cuda(non_blocking=True)

product = values @ values
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    product = values @ values
graph.replay()
torch.distributed.all_reduce(product)
print("sum", int(product.sum()))
torch.distributed.destroy_process_group()
