"""What the peers of the mlp and conv workloads share."""

import gzip
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

BATCH = 256


def read_images(folder: str) -> tuple[Any, Any]:
    """The training images, as floats by sample, row and column, and their labels."""

    def values(name: str, header: int) -> Any:
        with gzip.open(f"{folder}/train-{name}-ubyte.gz") as file:
            return np.frombuffer(file.read(), np.uint8, offset=header)

    return values("images-idx3", 16).reshape(-1, 28, 28) / np.float32(255), values("labels-idx1", 8).astype(np.int64)


def steps_in_run(workload: str, on_gpu: bool, samples: int) -> int:
    """An epoch, unless that would take a processor a minute."""
    return samples // BATCH if on_gpu or workload == "mlp" else 8


def median_seconds(run: Callable[[], object]) -> float:
    """`run` waits for the device. Its first call, which compiles, does not count."""
    times = []
    for _ in range(6):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def report(peer: str, variant: str, tf32: bool, seconds: float, accuracy: float) -> None:
    """A figure without TF32 competes with Gimbal's in both precisions."""
    if accuracy < 0.7:
        sys.exit(f"{peer} did not learn")
    for precision in ("TF32",) if tf32 else ("TF32", "FP32"):
        print(json.dumps({"key": variant + precision, "peer": peer, "value": seconds * 1e6}), flush=True)
