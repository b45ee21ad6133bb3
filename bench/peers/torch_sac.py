"""PyTorch on the sac workload: 24 observations, 8 actions, two layers of 256, batch 256, with the steps on the device.

usage: torch_sac.py gpu|cpu [MODE...]. Prints the updates a second of each mode. An update samples a batch and steps the
critics, the temperature, the actor and the targets. The twin critics share batched products, and Adam is fused. Every
mode competes with Gimbal's TF32 figure, and those without TF32 with its FP32 figure too.
"""

import json
import math
import statistics
import sys
import time

import torch
from torch import Tensor, nn
from torch_graph import captured

OBSERVATIONS, ACTIONS, WIDTH, BATCH, CAPACITY = 24, 8, 256, 256, 100_000
GPU_MODES = ("compile+graph", "compile+graph+tf32")


class Critics(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        shapes = ((OBSERVATIONS + ACTIONS, WIDTH), (WIDTH, WIDTH), (WIDTH, 1))
        self.weights = nn.ParameterList((torch.rand(2, n, m) * 2 - 1) / math.sqrt(n) for n, m in shapes)
        self.biases = nn.ParameterList((torch.rand(2, 1, m) * 2 - 1) / math.sqrt(n) for n, m in shapes)

    def forward(self, observations: Tensor, actions: Tensor, frozen: bool = False) -> Tensor:
        x = torch.cat((observations, actions), 1).expand(2, -1, -1)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.baddbmm(bias.detach(), x, weight.detach()) if frozen else torch.baddbmm(bias, x, weight)
            x = x.relu() if layer < 2 else x
        return x.squeeze(2)


def draw(actor: nn.Module, observations: Tensor) -> tuple[Tensor, Tensor]:
    mean, log_deviation = actor(observations).chunk(2, 1)
    log_deviation = log_deviation.clamp(-20, 2)
    noise = torch.randn_like(mean)
    unsquashed = mean + log_deviation.exp() * noise
    log_slope = 2 * (math.log(2) - unsquashed - nn.functional.softplus(-2 * unsquashed))
    return unsquashed.tanh(), -(noise.square() / 2 + log_deviation + math.log(2 * math.pi) / 2 + log_slope).sum(1)


def random_steps(device: str) -> Tensor:
    now, action, after = (torch.rand(CAPACITY, n, device=device) * 2 - 1 for n in (OBSERVATIONS, ACTIONS, OBSERVATIONS))
    reward = 2 - (action - now[:, :ACTIONS] / 2).square().sum(1, keepdim=True)
    return torch.cat((now, action, after, reward, torch.rand_like(reward).round()), 1)


def updates_a_second(device: str, mode: str) -> float:
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = "tf32" in mode
    steps = random_steps(device)
    hidden = (nn.Linear(OBSERVATIONS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())
    actor = nn.Sequential(*hidden, nn.Linear(WIDTH, 2 * ACTIONS)).to(device)
    critics, targets = Critics().to(device), Critics().to(device).requires_grad_(False)
    targets.load_state_dict(critics.state_dict())
    log_temperature = torch.full((1,), math.log(0.1), device=device, requires_grad=True)
    capturable = "graph" in mode
    critic_adam = torch.optim.Adam(critics.parameters(), 3e-4, fused=True, capturable=capturable)
    actor_adam = torch.optim.Adam([*actor.parameters(), log_temperature], 3e-4, fused=True, capturable=capturable)

    def critic_loss() -> tuple[Tensor, Tensor]:
        batch = steps[torch.randint(CAPACITY, (BATCH,), device=device)]
        now, action, after, reward, terminated = batch.split([OBSERVATIONS, ACTIONS, OBSERVATIONS, 1, 1], 1)
        with torch.no_grad():
            next_action, log_chance = draw(actor, after)
            future = targets(after, next_action).amin(0) - log_temperature.exp() * log_chance
            wanted = reward[:, 0] + 0.99 * (1 - terminated[:, 0]) * future
        return (critics(now, action) - wanted).square().mean(), now

    def actor_loss(now: Tensor) -> Tensor:
        action, log_chance = draw(actor, now)
        value = torch.minimum(*critics(now, action, frozen=True))
        temperature_loss = -log_temperature * (log_chance.detach() - ACTIONS)
        loss: Tensor = (log_temperature.detach().exp() * log_chance - value + temperature_loss).mean()
        return loss

    if "compile" in mode:
        torch._dynamo.reset()
    first = torch.compile(critic_loss) if "compile" in mode else critic_loss
    second = torch.compile(actor_loss) if "compile" in mode else actor_loss

    def eager_update() -> None:
        critic_adam.zero_grad()
        loss, now = first()
        loss.backward()
        critic_adam.step()
        actor_adam.zero_grad()
        second(now).backward()
        actor_adam.step()
        with torch.no_grad():
            torch._foreach_lerp_(list(targets.parameters()), list(critics.parameters()), 0.005)

    def eight_updates() -> None:  # As many as Gimbal has in one recording.
        for _ in range(8):
            eager_update()

    updates = captured(eight_updates) if capturable else eight_updates
    wait = getattr(torch, device).synchronize
    times = []
    for _ in range(5):
        wait()
        start = time.perf_counter()
        for _ in range(200 // 8):
            updates()
        wait()
        times.append(time.perf_counter() - start)
    observations = steps[:500, :OBSERVATIONS]
    if (actor(observations)[:, :ACTIONS].tanh() - observations[:, :ACTIONS] / 2).square().mean().sqrt() > 0.15:
        sys.exit(f"mode {mode} did not learn")
    return 200 / statistics.median(times)


def main() -> None:
    torch.set_flush_denormal(True)  # Adam's moments decay into denormals, which slow a CPU down.
    device = "cuda" if sys.argv[1] == "gpu" else "cpu"
    for mode in sys.argv[2:] or (GPU_MODES if device == "cuda" else ("eager",)):
        value = updates_a_second(device, mode)
        for precision in ("TF32",) if "tf32" in mode else ("TF32", "FP32"):
            print(json.dumps({"key": precision, "peer": f"PyTorch {mode}", "value": value}), flush=True)


if __name__ == "__main__":
    main()
