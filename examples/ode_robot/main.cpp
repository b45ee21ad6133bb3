// A robot of your own, in an engine of your own choice.
//   ode_robot train --save-policy scooter.safetensors    takes the flags of `gimbal rl`
//   ode_robot --model scooter.safetensors                takes those of `gimbal demo`
#include <gimbal/ml/rl.hpp>
#include <gimbal/physics_link/ode.hpp>
#include <gimbal/sandbox/sandbox.hpp>

#include "scooter.hpp"

using namespace gimbal;

class Balance final : public rl::Environment {
public:
  // An environment lives on one thread, so this is the place for what the engine needs on each.
  Balance() { dAllocateODEDataForThread(dAllocateMaskAll); }

  void reset(std::uint64_t seed, std::span<float> observation) override {
    scooter_.emplace(rl::Noise(seed).uniform(-0.3F, 0.3F)).observe(observation);
  }

  rl::Outcome step(std::span<const float> action, std::span<float> observation) override {
    scooter_->step(action);
    scooter_->observe(observation);
    const float speed = observation[2];
    const float turn = observation[3];
    return {.reward = 1 + std::exp(-speed * speed - 0.2F * turn * turn), .terminated = std::abs(observation[0]) > 0.7F};
  }

private:
  std::optional<Scooter> scooter_;
};

const rl::Task balance{{
    .name = "scooter",
    .summary = "Stand still on two wheels",
    .spaces = {.observations = 4, .actions = {{-2, 2}, {-2, 2}}},
    .episode_steps = 250,
    .make = [] { return std::make_unique<Balance>(); },
    .ppo = {.steps = 50'000, .hidden = {32, 32}, .learning_rate = 1e-3F},
}};

void replay(sandbox::Stage& stage) {
  auto& scooter = stage.keep<Scooter>(0.25);
  auto& policy = stage.keep<std::optional<rl::Policy>>();
  if (stage.model_path().empty())
    stage.warn("With no --model it has no policy, and falls over.");
  else
    policy = rl::Policy::load(stage.model_path(), balance.spaces);

  const auto step = [&](float) {
    std::array<float, 4> observation{};
    scooter.observe(observation);
    const std::array<float, 2> idle{};
    scooter.step(policy ? (*policy)(observation) : idle);
  };
  stage.step_seconds = Scooter::seconds;
  stage.link(link::ode(scooter.world, scooter.space, {.step = step}));
  stage.report("height", [&] { return dBodyGetPosition(scooter.mast)[2]; });
  stage.camera().look_at({1.4F, 1, 1.9F}, {0, 0.4F, 0});
}

const sandbox::Demo entry{"scooter", "A trained policy balances on two wheels", replay};

int main(int argc, char** argv) {
  dInitODE2(0);
  dAllocateODEDataForThread(dAllocateMaskAll);
  const bool train = argc > 1 && std::string_view(argv[1]) == "train";
  const int status = train ? rl::run(argc - 1, argv + 1) : sandbox::run(argc, argv);
  dCloseODE();
  return status;
}
