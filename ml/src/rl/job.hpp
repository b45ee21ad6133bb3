#pragma once

#include <gimbal/ml/rl.hpp>

#include "settings.hpp"

// What `run` does once its flags are read.
namespace gimbal::rl::detail {

struct Job {
  TaskDesc task;
  Method method;
  TrainerOptions options;
  std::uint64_t steps = 0;
  std::uint64_t eval_every = 0;
  std::uint32_t episodes = 100;
  std::string backend;
  bool portable = false;
  std::string resume;
  std::string save;
  bool save_replay = false;
  std::string save_policy;
  std::string save_best;
  std::string log;
  std::string plot;
  bool json = false;
};

/// Returns false if Ctrl-C cut it short.
bool train(const Job& job);
void score(const Job& job, const std::string& policy_path);

}  // namespace gimbal::rl::detail
