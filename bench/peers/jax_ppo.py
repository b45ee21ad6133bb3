"""JAX on the ppo workload, with 50 rounds of stepping and learning compiled into one program by lax.scan.

Prints environment steps a second, in FP32 and TF32.
"""

import json
import math
import sys
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from images import median_seconds
from jax_layers import Learned, Tree, adam_step, apply_layers, linear_layers, precision, start_learning

COPIES, HORIZON, EPOCHS, BATCHES, ROUNDS = 4096, 32, 4, 8, 50
DISCOUNT, LAMBDA, EPISODE_STEPS = 0.95, 0.95, 200


class Pendulums(NamedTuple):
    angle: Any
    speed: Any
    age: Any


def new_pendulums(key: Any, age: Any) -> Pendulums:
    angle, speed = jax.random.uniform(key, (2, COPIES), minval=-1)
    return Pendulums(math.pi * angle, speed, age)


def observations(rods: Pendulums) -> Any:
    return jnp.stack((jnp.cos(rods.angle), jnp.sin(rods.angle), rods.speed / 8), axis=-1)


def swing(rods: Pendulums, action: Any) -> tuple[Pendulums, Any]:
    torque = 2 * jnp.clip(action, -1, 1)
    lean = (rods.angle + math.pi) % math.tau - math.pi
    speed = jnp.clip(rods.speed + 0.05 * (15 * jnp.sin(rods.angle) + 3 * torque), -8, 8)
    reward = -(lean**2 + 0.1 * rods.speed**2 + 0.001 * torque**2)
    return Pendulums(rods.angle + 0.05 * speed, speed, rods.age + 1), reward


def output(weights: Tree, network: str, seen: Any) -> Any:
    return apply_layers(weights[network], seen)[..., 0]


def log_chance(weights: Tree, seen: Any, action: Any) -> Any:
    normal = (action - output(weights, "actor", seen)) * jnp.exp(-weights["log_deviation"])
    return -0.5 * normal**2 - weights["log_deviation"]


def collect(weights: Tree, rods: Pendulums, key: Any) -> tuple[Pendulums, Any]:
    """A row for each step: the observation, the action, its log chance, the advantage and the return."""

    def tick(now: Pendulums, own_key: Any) -> tuple[Pendulums, Any]:
        for_action, for_reset = jax.random.split(own_key)
        seen = observations(now)
        noise = jnp.exp(weights["log_deviation"]) * jax.random.normal(for_action, (COPIES,))
        action = output(weights, "actor", seen) + noise
        after, reward = swing(now, action)
        ended = after.age == EPISODE_STEPS
        going_on = jax.tree.map(lambda new, old: jnp.where(ended, new, old), new_pendulums(for_reset, 0), after)
        return going_on, (seen, action, log_chance(weights, seen, action), 0.1 * reward, observations(after), ended)

    def look_back(later: Any, step: Any) -> tuple[Any, Any]:
        advantage = step[0] + jnp.where(step[1], 0, DISCOUNT * LAMBDA * later)
        return advantage, advantage

    rods, (seen, action, chance, reward, after, ended) = jax.lax.scan(tick, rods, jax.random.split(key, HORIZON))
    value = output(weights, "critic", seen)
    surprise = reward + DISCOUNT * output(weights, "critic", after) - value
    _, advantage = jax.lax.scan(look_back, jnp.zeros(COPIES), (surprise, ended), reverse=True)
    return rods, jnp.dstack((seen, action, chance, advantage, advantage + value)).reshape(COPIES * HORIZON, -1)


def loss(weights: Tree, batch: Any) -> Any:
    seen, (action, chance, advantage, target) = batch[:, :3], batch[:, 3:].T
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    ratio = jnp.exp(log_chance(weights, seen, action) - chance)
    objective = jnp.minimum(ratio * advantage, jnp.clip(ratio, 0.8, 1.2) * advantage)
    return (0.5 * (output(weights, "critic", seen) - target) ** 2 - objective).mean()


def one_round(state: tuple[Learned, Pendulums], key: Any) -> tuple[tuple[Learned, Pendulums], None]:
    keys = jax.random.split(key, EPOCHS + 1)
    rods, rows = collect(state[0].weights, state[1], keys[0])
    batches = jax.vmap(lambda each: jax.random.permutation(each, len(rows)))(keys[1:]).reshape(EPOCHS * BATCHES, -1)

    def update(learned: Learned, chosen: Any) -> tuple[Learned, None]:
        return adam_step(learned, jax.grad(loss)(learned.weights, rows[chosen]), 1e-3), None

    return (jax.lax.scan(update, state[0], batches)[0], rods), None


def steps_a_second() -> float:
    widths = (3, 64, 64, 1)
    weights = {"actor": linear_layers(1, widths), "critic": linear_layers(2, widths), "log_deviation": jnp.float32(0)}
    first_rods = new_pendulums(jax.random.key(0), jnp.arange(COPIES) % EPISODE_STEPS)
    state = (start_learning(weights), first_rods)
    keys = [jax.random.split(jax.random.key(seed), ROUNDS) for seed in range(10)]
    compiled = jax.jit(lambda start, each: jax.lax.scan(one_round, start, each)[0])

    def run() -> None:
        nonlocal state
        state = jax.block_until_ready(compiled(state, keys.pop()))

    def play(rods: Pendulums, _: None) -> tuple[Pendulums, Any]:
        return swing(rods, output(state[0].weights, "actor", observations(rods)))

    seconds = median_seconds(run)
    if jax.lax.scan(play, first_rods, length=EPISODE_STEPS)[1].sum(0).mean() < -200:
        sys.exit("it did not learn")
    return ROUNDS * HORIZON * COPIES / seconds


def main() -> None:
    jax.config.update("jax_platforms", "cuda")
    for key in ("FP32", "TF32"):
        with precision(key == "TF32"):
            print(json.dumps({"key": key, "peer": "JAX scan", "value": steps_a_second()}), flush=True)


if __name__ == "__main__":
    main()
