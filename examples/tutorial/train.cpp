#include "homing.hpp"

using namespace gimbal;

const rl::Task homing{{.name = "homing",
                       .summary = "Push a ball to the middle",
                       .spaces = Homing::spaces(),
                       .episode_steps = 60,
                       .make = [] { return std::make_unique<Homing>(); },
                       .ppo = {.steps = 100'000, .hidden = {32, 32}, .learning_rate = 1e-3F, .discount = 0.95F}}};

int main(int argc, char** argv) { return rl::run(argc, argv); }
