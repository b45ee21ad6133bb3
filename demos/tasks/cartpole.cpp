#include "cartpole.hpp"

#include <numbers>

namespace gimbal::demos {
namespace {

constexpr int cartpole_steps = 500;
constexpr int steps_to_stand = 100;

class CartpoleEnvironment final : public RobotEnvironment<Cartpole> {
  void shove() override {
    if (steps == 200)
      robot->body.setJointVel(Cartpole::pole, robot->body.getJointVel(Cartpole::pole) + noise.uniform(-4, 4));
  }

  // Height earns the reward. Leaning, straying from the middle, spinning and pushing each take a share of it.
  float reward() override {
    const btMultiBody& body = robot->body;
    stood_ = robot->standing() ? std::min(stood_ + 1, steps) : 0;
    const auto near_zero = [](float value, float least) { return least + (1 - least) * std::exp(-value * value); };
    const float drop = (1 - std::cos(body.getJointPos(Cartpole::pole))) / 2;
    return (1 - drop) * near_zero(6 * std::sqrt(drop), 0.6F) *
           near_zero(body.getJointPos(Cartpole::cart) / 1.3F, 0.5F) *
           near_zero(body.getJointVel(Cartpole::pole) / 3, 0.5F) * near_zero(robot->push, 0.85F);
  }

  rl::Figures figures() const override { return {{"balanced", stood_ >= steps_to_stand ? 1 : 0}}; }

  int stood_ = 0;  // Steps on end.
};

}  // namespace

Cartpole::Cartpole() : Robot(2, 2, 0, {}) {
  btBoxShape& cart_shape = box({0.22F, 0.09F, 0.11F});
  auto& pole_shape = make<btCapsuleShape>(0.03F, 1.F);
  btVector3 cart_inertia;
  btVector3 pole_inertia;
  cart_shape.calculateLocalInertia(1, cart_inertia);
  pole_shape.calculateLocalInertia(0.2F, pole_inertia);

  const btQuaternion unturned = btQuaternion::getIdentity();
  body.setupPrismatic(cart, 1, cart_inertia, -1, unturned, {1, 0, 0}, {0, 0, 0}, {0, 0, 0}, true);
  body.setupRevolute(pole, 0.2F, pole_inertia, cart, unturned, {0, 0, 1}, {0, 0, 0.15F}, {0, 0.5F, 0}, true);
  body.setBasePos({0, rail_height, 0});
  add_body();
  add_part(cart, cart_shape);
  add_part(pole, pole_shape);
}

void Cartpole::place(rl::Noise& noise) {
  body.setJointPos(cart, noise.uniform(-1.5F, 1.5F));
  body.setJointPos(pole, std::numbers::pi_v<float> + noise.uniform(-0.2F, 0.2F));
  body.setJointVel(cart, 0);
  body.setJointVel(pole, 0);
  update_parts();
}

void Cartpole::observe(std::span<float> observation) const {
  const float angle = body.getJointPos(pole);
  std::ranges::copy(std::array{body.getJointPos(cart), body.getJointVel(cart), std::cos(angle), std::sin(angle),
                               body.getJointVel(pole)},
                    observation.begin());
}

// The rail ends in buffers: a stiff spring and a damper.
void Cartpole::drive() {
  const float position = body.getJointPos(cart);
  const float overrun = position - std::clamp(position, -rail_reach, rail_reach);
  const float drag = overrun != 0 ? 30 : 0.3F;
  body.addJointTorque(cart, 12 * push - 2000 * overrun - drag * body.getJointVel(cart));
  body.addJointTorque(pole, -0.005F * body.getJointVel(pole));
}

const rl::Task cartpole_task{{
    .name = "cartpole",
    .summary = "Swing a pole up from a cart and balance it, in Bullet",
    .spaces = {.observations = 5, .actions = {{-1, 1}}},
    .episode_steps = cartpole_steps,
    .make = [] { return std::make_unique<CartpoleEnvironment>(); },
    .sac = {.steps = 60'000, .hidden = {64, 64}, .learning_rate = 1e-3F, .updates_per_step = 0.5F},
    .ppo = {.steps = 600'000,
            .environments = 32,
            .batch = 1000,
            .learning_rate = 1e-3F,
            .lambda = 0.9F,
            .entropy_weight = 0.01F,
            .deviation = 1,
            .decay_steps = 600'000},
}};

}  // namespace gimbal::demos
