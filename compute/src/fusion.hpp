#pragma once

#include "program.hpp"

#include <map>

namespace gimbal::compute::detail {

/// The views and scalars that a kernel would be given.
struct Bindings {
  std::vector<Region> regions;  ///< Stretched to the target's shape.
  std::vector<NodePointer> scalars;

  /// Each returns the place of its argument, which it adds if it is new.
  std::uint32_t add(const Region& region);
  std::uint32_t add(const NodePointer& scalar);
  void add(const Bindings& other);
  /// Whether one kernel takes these, and a target if `spare_view` is set.
  bool fit(const hal::Limits& limits, bool spare_view = false) const;
};

/// An operand, stretched to the shape of the target. Throws if it does not match.
Region fitted(const Region& operand, const Region& target);

/// Gathers statements into one kernel for as long as they can share it.
class Fusion {
public:
  explicit Fusion(hal::Commands& commands) : commands_(commands) {}
  /// `reads` are the bindings of the statement's formula. With its target they must fit one kernel, and none may
  /// overlap the target without being the same.
  void add(const Statement& statement, const Bindings& reads);
  /// Records what has been gathered.
  void flush();

private:
  using Values = std::map<const Node*, std::uint32_t>;

  bool can_join(const Region& target, const Bindings& reads) const;
  std::uint32_t bind(const Region& region);
  std::uint32_t lower(const NodePointer& node, const Region& target, Values& values);
  std::uint32_t emit(const Instruction& instruction);
  void dispatch(std::span<const Region> regions, Launch launch);

  hal::Commands& commands_;
  Bindings bindings_;
  Program program_;
  std::map<Instruction, std::uint32_t> emitted_;  ///< So that a repeated subexpression is computed once.
};

}  // namespace gimbal::compute::detail
