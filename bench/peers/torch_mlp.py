"""PyTorch on the mlp workload: 784-H-H-H-10, ReLU, Adam 1e-3, batch 256, with the data on the device.

usage: torch_mlp.py DATA_DIR gpu|cpu. Prints the microseconds a step in each mode's median epoch. Every mode competes
with Gimbal's TF32 figure, and those without TF32 with its FP32 figure too.
"""

import gzip
import json
import statistics
import sys
import time

import numpy as np
import torch
from torch import nn
from torch_graph import captured

BATCH = 256
EPOCHS = 5
GPU_MODES = ("eager", "graph", "graph+tf32", "compile+graph+tf32")


def load(folder: str, name: str, header: int) -> torch.Tensor:
    with gzip.open(f"{folder}/{name}-ubyte.gz") as file:
        return torch.from_numpy(np.frombuffer(file.read(), np.uint8, offset=header).copy())


def seconds_a_step(x: torch.Tensor, y: torch.Tensor, width: int, mode: str) -> float:
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = "tf32" in mode
    hidden = [part for inputs in (x.shape[1], width, width) for part in (nn.Linear(inputs, width), nn.ReLU())]
    net = nn.Sequential(*hidden, nn.Linear(width, 10)).to(x.device)
    adam = torch.optim.Adam(net.parameters(), 1e-3, fused=True, capturable="graph" in mode)
    rows = torch.arange(BATCH, device=x.device)

    def batch_loss() -> torch.Tensor:
        return nn.functional.cross_entropy(net(x[rows]), y[rows])

    if "compile" in mode:
        torch._dynamo.reset()
    loss = torch.compile(batch_loss) if "compile" in mode else batch_loss

    def eager_step() -> None:
        adam.zero_grad()
        loss().backward()
        adam.step()

    step = captured(eager_step) if "graph" in mode else eager_step
    wait = getattr(torch, x.device.type).synchronize
    steps = len(x) // BATCH
    times = []
    for _ in range(EPOCHS):
        wait()
        start = time.perf_counter()
        for batch in torch.randperm(len(x), device=x.device)[: steps * BATCH].view(-1, BATCH):
            rows.copy_(batch)
            step()
        wait()
        times.append(time.perf_counter() - start)
    if (net(x[:10000]).argmax(1) == y[:10000]).float().mean() < 0.8:
        sys.exit(f"mode {mode} did not learn")
    return statistics.median(times) / steps


def main() -> None:
    torch.set_flush_denormal(True)  # Adam's moments decay into denormals, which slow a CPU down.
    folder, device = sys.argv[1], "cuda" if sys.argv[2] == "gpu" else "cpu"
    y = load(folder, "train-labels-idx1", 8).long().to(device)
    x = load(folder, "train-images-idx3", 16).view(len(y), -1).to(device) / 255
    for width in (256, 512):
        for mode in GPU_MODES if device == "cuda" else ("eager",):
            value = seconds_a_step(x, y, width, mode) * 1e6
            for precision in ("TF32",) if "tf32" in mode else ("TF32", "FP32"):
                line = {"key": f"width {width} {precision}", "peer": f"PyTorch {mode}", "value": value}
                print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
