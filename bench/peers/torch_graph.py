"""What the PyTorch peers share."""

from collections.abc import Callable

import torch


def captured(step: Callable[[], object], warm_up: Callable[[], object] | None = None) -> Callable[[], None]:
    """`step` as a CUDA graph. A long one may give a short part of itself, to warm up with."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            (warm_up or step)()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return lambda: graph.replay()
