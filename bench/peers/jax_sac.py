"""JAX on the sac workload, with hundreds of updates compiled into one program by lax.scan.

usage: jax_sac.py gpu|cpu. Prints the updates a second. The problem and the update are those of torch_sac.py.
"""

import json
import math
import sys
from typing import Any

import jax
import jax.numpy as jnp
from images import BATCH, median_seconds
from jax_layers import Learned, Tree, adam_step, apply_layers, linear_layers, precision, start_learning

OBSERVATIONS, ACTIONS, WIDTH, CAPACITY = 24, 8, 256, 100_000
State = tuple[Learned, Learned, Tree]


def random_steps() -> Any:
    """Each row has an observation, an action, the next observation, the reward and whether the episode ended."""
    rows = jax.random.uniform(jax.random.key(0), (CAPACITY, 2 * OBSERVATIONS + ACTIONS + 2), minval=-1)
    misses = rows[:, OBSERVATIONS : OBSERVATIONS + ACTIONS] - rows[:, :ACTIONS] / 2
    return rows.at[:, -2].set(2 - (misses**2).sum(1)).at[:, -1].set(jnp.where(rows[:, -1] > 0, 1.0, 0.0))


def act(actor: Tree, observations: Any, key: Any) -> tuple[Any, Any]:
    """The observations beside actions drawn for them, and the log chances of those."""
    head = apply_layers(actor, observations)
    log_deviation = jnp.clip(head[:, ACTIONS:], -20, 2)
    noise = jax.random.normal(key, log_deviation.shape)
    unsquashed = head[:, :ACTIONS] + jnp.exp(log_deviation) * noise
    log_slope = 2 * (math.log(2) - unsquashed - jax.nn.softplus(-2 * unsquashed))
    log_chance = -(noise**2 / 2 + log_deviation + math.log(2 * math.pi) / 2 + log_slope).sum(1)
    return jnp.concatenate((observations, jnp.tanh(unsquashed)), 1), log_chance


def update(state: State, key: Any, steps: Any) -> State:
    actor, critics, targets = state
    for_rows, for_next, for_now = jax.random.split(key, 3)
    batch = steps[jax.random.randint(for_rows, (BATCH,), 0, CAPACITY)]
    taken, after = batch[:, : OBSERVATIONS + ACTIONS], batch[:, OBSERVATIONS + ACTIONS : -2]

    next_inputs, next_chance = act(actor.weights[0], after, for_next)
    future = apply_layers(targets, next_inputs)[..., 0].min(0) - jnp.exp(actor.weights[1]) * next_chance
    wanted = batch[:, -2] + 0.99 * (1 - batch[:, -1]) * future
    slopes = jax.grad(lambda both: ((apply_layers(both, taken)[..., 0] - wanted) ** 2).mean())(critics.weights)
    critics = adam_step(critics, slopes, 3e-4)

    def actor_loss(weights: Tree) -> Any:
        layers, log_temperature = weights
        inputs, chance = act(layers, taken[:, :OBSERVATIONS], for_now)
        value = apply_layers(critics.weights, inputs)[..., 0].min(0)
        temperature_loss = -log_temperature * (jax.lax.stop_gradient(chance) - ACTIONS)
        return (jnp.exp(jax.lax.stop_gradient(log_temperature)) * chance - value + temperature_loss).mean()

    actor = adam_step(actor, jax.grad(actor_loss)(actor.weights), 3e-4)
    return actor, critics, jax.tree.map(lambda slow, fast: slow + 0.005 * (fast - slow), targets, critics.weights)


def updates_a_second(updates: int) -> float:
    steps = random_steps()
    critics = linear_layers(1, (OBSERVATIONS + ACTIONS, WIDTH, WIDTH, 1), (2,))
    actor = (linear_layers(2, (OBSERVATIONS, WIDTH, WIDTH, 2 * ACTIONS)), jnp.float32(math.log(0.1)))
    state: State = (start_learning(actor), start_learning(critics), critics)
    keys = [jax.random.split(jax.random.key(seed), updates) for seed in range(10)]
    compiled = jax.jit(lambda start, each, rows: jax.lax.scan(lambda s, k: (update(s, k, rows), None), start, each)[0])

    def run() -> None:
        nonlocal state
        state = jax.block_until_ready(compiled(state, keys.pop(), steps))

    seconds = median_seconds(run)
    observations = steps[:500, :OBSERVATIONS]
    actions = jnp.tanh(apply_layers(state[0].weights[0], observations)[:, :ACTIONS])
    if jnp.sqrt(((actions - observations[:, :ACTIONS] / 2) ** 2).mean()) > 0.15:
        sys.exit("it did not learn")
    return updates / seconds


def main() -> None:
    on_gpu = sys.argv[1] == "gpu"
    jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
    for tf32 in (False, True) if on_gpu else (False,):
        with precision(tf32):
            value = updates_a_second(600 if on_gpu else 200)
        for key in ("TF32",) if tf32 else ("TF32", "FP32"):
            print(json.dumps({"key": key, "peer": "JAX scan", "value": value}), flush=True)


if __name__ == "__main__":
    main()
