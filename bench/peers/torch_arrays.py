"""PyTorch on the `expr` and `kde` workloads, on the GPU. Prints the median microseconds of each mode as JSON lines.

expr: three long element-wise statements over 151^3 floats; all three results are stored.
kde:  Gaussian kernel density of 64 variables, 65,536 samples each, at 256 points.
"""

import json
import statistics
import time
from collections.abc import Callable

import torch  # type: ignore[import-not-found, unused-ignore]
from torch_graph import captured


def long_formula(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a**2 + b**2 + a * b + a / b - a * b - a / b + a * b + a / b - a * b - a / b


def expr(a: torch.Tensor, b: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    c = long_formula(a, b)
    d = long_formula(c, c)
    return c, d, long_formula(d, d)


def kde(samples: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    width = 0.1
    z = (points[:, :, None] - samples[:, None, :]) / width
    return torch.exp(-0.5 * z * z).mean(2) / (width * 2.5066282746)


def repeated(call: Callable[[], object], repeats: int) -> Callable[[], None]:
    def run() -> None:
        for _ in range(repeats):
            call()

    return run


def median_seconds(call: Callable[[], None]) -> float:
    rounds = []
    for _ in range(7):
        torch.cuda.synchronize()
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        rounds.append(time.perf_counter() - start)
    return statistics.median(rounds)


def report(function: Callable[..., object], arguments: list[torch.Tensor], repeats: int) -> None:
    compiled = torch.compile(function)
    compiled(*arguments)
    modes = {
        "eager": repeated(lambda: function(*arguments), repeats),
        "compile": repeated(lambda: compiled(*arguments), repeats),
        "compile+graph": repeated(captured(lambda: compiled(*arguments)), repeats),
        # All the repeats in one graph, as Gimbal records them.
        "compile+long graph": captured(repeated(lambda: compiled(*arguments), repeats)),
    }
    for mode, call in modes.items():
        value = median_seconds(call) / repeats * 1e6
        print(json.dumps({"key": function.__name__, "peer": f"PyTorch {mode}", "value": value}), flush=True)


def main() -> None:
    torch.set_default_device("cuda")
    report(expr, [torch.rand(151, 151, 151) + 1 for _ in range(2)], 200)
    report(kde, [torch.randn(64, 65536), torch.linspace(-4, 4, 256).repeat(64, 1)], 10)


if __name__ == "__main__":
    main()
