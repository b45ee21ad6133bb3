#pragma once

#include <gimbal/hal/hal.hpp>

// Small pieces of work that go through each library. A job frees all that it makes, and returns numbers that depend on
// all that it computed.
namespace gimbal::test {

using Numbers = std::vector<float>;

Numbers run_arrays(const hal::Device& device);
Numbers run_training(const hal::Device& device);
Numbers run_convolutions(const hal::Device& device);
Numbers run_sac(const hal::Device& device);
Numbers run_ppo(const hal::Device& device);
Numbers run_ppo_on_choices(const hal::Device& device);
Numbers run_fluid(const hal::Device& device);
Numbers run_deformables(const hal::Device& device);
Numbers run_rendering(const hal::Device& device);

}  // namespace gimbal::test
