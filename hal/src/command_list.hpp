#pragma once

#include "hazards.hpp"

namespace gimbal::hal::detail {

using Operation = decltype(backend::Command::operation);

/// Builds the arrays of a backend::CommandList, with its barriers. Clearing keeps their memory.
class ListBuilder {
public:
  /// A command that may overlap those whose memory it does not share.
  void add(const Operation& operation, std::span<const Touch> touches);
  /// A command that follows all before it and precedes all after it.
  void add_fence(const Operation& operation);
  /// A draw or the end of a pass, which the fence that began the pass stands for.
  void add_in_pass(const Operation& operation);

  backend::Slice add_views(std::span<const backend::Range> views);
  /// Reserves zeroed bytes, rounded up to 16.
  backend::Slice add_data(std::size_t size);
  std::byte* data(backend::Slice slice) { return data_.data() + slice.offset; }

  std::uint32_t size() const { return static_cast<std::uint32_t>(commands_.size()); }
  backend::CommandList list() const { return {commands_, views_, dependencies_, data_}; }
  void clear();

private:
  std::vector<backend::Command> commands_;
  std::vector<backend::Range> views_;
  std::vector<std::uint32_t> dependencies_;
  std::vector<std::byte> data_;
  Hazards hazards_;
};

}  // namespace gimbal::hal::detail
