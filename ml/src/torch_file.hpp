#pragma once

#include "plan.hpp"

// Files that PyTorch wrote, which hold tensors but do not say what network they belong to.
namespace gimbal::ml {

/// The tensors whose names differ only after the last dot.
struct StoredModule {
  std::string stem;  ///< Up to and with that dot.
  std::map<std::string, Shape> tensors;

  std::string name() const { return stem.substr(0, stem.size() - 1); }
  /// Null if it has none.
  const Shape* weight() const {
    const auto found = tensors.find("weight");
    return found == tensors.end() ? nullptr : &found->second;
  }
};

/// What a file was taken to be.
struct Reading {
  Architecture architecture;
  std::vector<StoredModule> modules;  ///< One for each layer that has tensors, in order.
};

/// From the numbered modules of an nn.Sequential, and the layers without tensors that stand between them.
Reading read_sequential(const std::vector<StoredModule>& modules, const std::vector<Layer>& activations);
/// Gives each of the stated layers its module.
Reading match_modules(std::vector<StoredModule> modules, const LoadOptions& options);

}  // namespace gimbal::ml
