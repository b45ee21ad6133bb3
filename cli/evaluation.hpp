#pragma once

#include "training.hpp"

// What `gimbal eval` does once its flags are read.
namespace gimbal::cli {

struct Evaluation {
  std::string weights;
  std::string data;
  std::string backend;
  Recipe recipe;  ///< Only its layers, and what it says of a table.
  std::vector<std::string> activations;
  std::vector<std::string> modules;
};

/// With the architecture that the file was taken to have.
Scores evaluate(const Evaluation& job);

}  // namespace gimbal::cli
