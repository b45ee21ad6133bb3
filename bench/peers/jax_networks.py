"""JAX on the mlp and conv workloads, with a whole epoch compiled into one program by lax.scan.

usage: jax_networks.py mlp|conv DATA_DIR gpu|cpu. Prints the microseconds a step.
"""

import sys
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from images import BATCH, median_seconds, read_images, report, steps_in_run
from jax_layers import Learned, Tree, adam_step, apply_layers, linear_layers, precision, start_learning


def predict_conv(net: Tree, x: Any) -> Any:
    x = x.reshape(-1, 28, 28, 1)
    for weights, biases in net[0]:
        filters = weights.reshape(3, 3, x.shape[3], -1)
        x = jax.lax.conv_general_dilated(x, filters, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        half = x.shape[1] // 2
        x = jax.nn.relu(x + biases[0]).reshape(len(x), half, 2, half, 2, -1).max((2, 4))
    return apply_layers(net[1], x.reshape(len(x), -1))


def measure(predict: Callable[[Tree, Any], Any], weights: Tree, x: Any, y: Any, steps: int) -> tuple[float, float]:
    """The seconds a step, and the accuracy reached."""

    def epoch(state: Learned, key: Any, x: Any, y: Any) -> Any:
        def loss(net: Tree, rows: Any) -> Any:
            return -(jax.nn.log_softmax(predict(net, x[rows])) * jax.nn.one_hot(y[rows], 10)).sum(1).mean()

        def step(state: Learned, rows: Any) -> tuple[Learned, None]:
            return adam_step(state, jax.grad(loss)(state.weights, rows), 1e-3), None

        return jax.lax.scan(step, state, jax.random.permutation(key, len(x))[: steps * BATCH].reshape(steps, BATCH))[0]

    compiled = jax.jit(epoch, donate_argnums=0)
    state = start_learning(weights)
    keys = [jax.random.key(seed) for seed in range(10)]

    def run() -> None:
        nonlocal state
        state = jax.block_until_ready(compiled(state, keys.pop(), x, y))

    seconds = median_seconds(run) / steps
    return seconds, float((predict(state.weights, x[:2000]).argmax(1) == y[:2000]).mean())


def main() -> None:
    workload, folder, on_gpu = sys.argv[1], sys.argv[2], sys.argv[3] == "gpu"
    jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
    images, labels = read_images(folder)
    x, y = jnp.asarray(images.reshape(len(images), -1)), jnp.asarray(labels, jnp.int32)
    steps = steps_in_run(workload, on_gpu, len(x))

    for width in (512, 256) if workload == "mlp" else (0,):
        for tf32 in (False, True) if on_gpu else (False,):
            with precision(tf32):
                if width:
                    figures = measure(apply_layers, linear_layers(0, (784, width, width, width, 10)), x, y, steps)
                else:
                    filters = linear_layers(0, (9, 32)) + linear_layers(1, (288, 64))
                    figures = measure(predict_conv, (filters, linear_layers(2, (3136, 128, 10))), x, y, steps)
            report("JAX scan", f"width {width} " if width else "", tf32, *figures)


if __name__ == "__main__":
    main()
