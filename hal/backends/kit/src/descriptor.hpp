#pragma once

#include <gimbal/backend_kit/tree.hpp>

#include <deque>

// From a tree to what a back end is handed. Gimbal's compiler and the hal use this; back ends do not.
namespace gimbal::kit {

/// Gathers what any number of kernels need.
class NeedsFinder {
public:
  void add(const Kernel& kernel);
  Needs needs;

private:
  void add(const Type& type);
  void add(const Expression& expression);
  void add(const Statement& root);
  std::set<const void*> seen_;
};

Needs needs_of(const Kernel& kernel);

/// What `read_kernel` reads.
std::string write_kernel(const Kernel& kernel);

/// The two pieces of `KernelSource` that are in neutral text.
struct NeutralText {
  std::string helpers;
  std::string body;
};
NeutralText neutral_text(const Kernel& kernel);

/// A kernel as a back end will see it, less its host entries.
class Descriptor {
public:
  /// Every item indexes the views in `per_item` with `item`.
  explicit Descriptor(const Kernel& kernel, const std::set<const Variable*>& per_item = {});
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() = default;

  KernelSource source;

private:
  std::string_view keep(std::string text) { return storage_.emplace_back(std::move(text)); }
  void add_parameter(const Variable& variable, bool per_item);

  std::deque<std::string> storage_;
  std::vector<hal::detail::Parameter> parameters_;
  std::vector<hal::detail::SharedArray> shared_;
};

}  // namespace gimbal::kit
