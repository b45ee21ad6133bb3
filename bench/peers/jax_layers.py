"""What the JAX peers share: linear layers and Adam, on plain trees of arrays."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

Tree = Any


class Learned(NamedTuple):
    weights: Tree
    first: Tree
    second: Tree
    steps: Any


def precision(tf32: bool) -> Any:
    return jax.default_matmul_precision("tensorfloat32" if tf32 else "float32")


def linear_layers(seed: int, widths: Sequence[int], copies: tuple[int, ...] = ()) -> Tree:
    keys = jax.random.split(jax.random.key(seed), len(widths) - 1)
    return [
        (jax.random.uniform(key, (*copies, n, m), minval=-(n**-0.5), maxval=n**-0.5), jnp.zeros((*copies, 1, m)))
        for key, (n, m) in zip(keys, itertools.pairwise(widths), strict=True)
    ]


def apply_layers(layers: Tree, x: Any) -> Any:
    """With a ReLU between each two."""
    for index, (weights, biases) in enumerate(layers):
        x = (jax.nn.relu(x) if index else x) @ weights + biases
    return x


def start_learning(weights: Tree) -> Learned:
    first, second = (jax.tree.map(jnp.zeros_like, weights) for _ in range(2))
    return Learned(weights, first, second, jnp.float32(0))


def adam_step(state: Learned, gradients: Tree, rate: float) -> Learned:
    steps = state.steps + 1
    first = jax.tree.map(lambda old, g: 0.9 * old + 0.1 * g, state.first, gradients)
    second = jax.tree.map(lambda old, g: 0.999 * old + 0.001 * g * g, state.second, gradients)
    size, scale = rate / (1 - 0.9**steps), 1 / (1 - 0.999**steps)
    weights = jax.tree.map(lambda w, m, v: w - size * m / (jnp.sqrt(v * scale) + 1e-8), state.weights, first, second)
    return Learned(weights, first, second, steps)
