#pragma once

#include <gimbal/compute/expression.hpp>

namespace gimbal::compute::detail {

struct Node {
  Op op = Op::scalar;
  Type type = Type::float32;
  std::uint32_t depth = 0;
  std::array<NodePointer, 3> inputs;
  Region region;                     ///< Of a load.
  std::shared_ptr<const void> live;  ///< Of a scalar that is read at each submit.
  std::uint64_t number = 0;          ///< The bytes of any other scalar.
};

/// Each node under `root` once, with inputs before their users.
std::vector<const Node*> nodes_of(const NodePointer& root);

constexpr std::uint32_t size_of(Type type) { return type == Type::float64 ? 8 : 4; }

}  // namespace gimbal::compute::detail
