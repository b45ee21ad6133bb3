"""PyTorch on the mlp and conv workloads: Adam at 1e-3, with the data on the device.

usage: torch_networks.py mlp|conv DATA_DIR gpu|cpu. Prints the microseconds a step. On a GPU the loss is compiled, and a
whole epoch is one CUDA graph.
"""

import sys

import torch
from images import BATCH, median_seconds, read_images, report, steps_in_run
from torch import nn
from torch_graph import captured


def mlp(width: int) -> nn.Module:
    hidden = [part for inputs in (784, width, width) for part in (nn.Linear(inputs, width), nn.ReLU())]
    return nn.Sequential(nn.Flatten(), *hidden, nn.Linear(width, 10))


def conv() -> nn.Module:
    stages = [(nn.Conv2d(i, o, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)) for i, o in ((1, 32), (32, 64))]
    net = nn.Sequential(*stages[0], *stages[1], nn.Flatten(), nn.Linear(3136, 128), nn.ReLU(), nn.Linear(128, 10))
    return net.to(memory_format=torch.channels_last)


def measure(net: nn.Module, x: torch.Tensor, y: torch.Tensor, steps: int) -> tuple[float, float]:
    """The seconds a step, and the accuracy reached."""
    adam = torch.optim.Adam(net.to(x.device).parameters(), 1e-3, fused=True, capturable=x.is_cuda)
    order = torch.arange(steps * BATCH, device=x.device).view(steps, BATCH)

    def batch_loss(rows: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(net(x[rows]), y[rows])

    torch._dynamo.reset()
    loss = torch.compile(batch_loss) if x.is_cuda else batch_loss

    def train(count: int = steps) -> None:
        for rows in order[:count]:
            adam.zero_grad()
            loss(rows.clone()).backward()
            adam.step()

    epoch = captured(train, lambda: train(1)) if x.is_cuda else train

    def run() -> None:
        order.view(-1).copy_(torch.randperm(len(x), device=x.device)[: order.numel()])
        epoch()
        getattr(torch, x.device.type).synchronize()

    seconds = median_seconds(run) / steps
    return seconds, float((net(x[:2000]).argmax(1) == y[:2000]).float().mean())


def main() -> None:
    workload, folder, on_gpu = sys.argv[1], sys.argv[2], sys.argv[3] == "gpu"
    torch.set_flush_denormal(True)  # Adam's moments decay into denormals, which slow a CPU down.
    torch.backends.cudnn.benchmark = True
    x, y = (torch.from_numpy(values).to("cuda" if on_gpu else "cpu") for values in read_images(folder))

    for width in (512, 256) if workload == "mlp" else (0,):
        for tf32 in (False, True) if on_gpu else (False,):
            torch.manual_seed(0)
            torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = tf32
            figures = measure(mlp(width) if width else conv(), x[:, None], y, steps_in_run(workload, on_gpu, len(x)))
            peer = "PyTorch compile+graph" if on_gpu else "PyTorch eager"
            report(peer, f"width {width} " if width else "", tf32, *figures)


if __name__ == "__main__":
    main()
