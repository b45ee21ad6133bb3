#include "command_list.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

namespace gimbal::hal::detail {

void ListBuilder::add(const Operation& operation, std::span<const Touch> touches) {
  const std::uint32_t index = size();
  hazards_.order(commands_.emplace_back(backend::Command{operation}), index, touches, dependencies_);
}

void ListBuilder::add_fence(const Operation& operation) {
  const std::uint32_t index = size();
  hazards_.fence(commands_.emplace_back(backend::Command{operation}), index, dependencies_);
}

void ListBuilder::add_in_pass(const Operation& operation) {
  add_fence(operation);
  commands_.back().barrier = false;
}

backend::Slice ListBuilder::add_views(std::span<const backend::Range> views) {
  const backend::Slice slice{static_cast<std::uint32_t>(views_.size()), static_cast<std::uint32_t>(views.size())};
  views_.insert(views_.end(), views.begin(), views.end());
  return slice;
}

backend::Slice ListBuilder::add_data(std::size_t size) {
  constexpr std::uint64_t limit = 1U << 30;
  const std::uint64_t offset = round_up(data_.size(), backend::data_alignment);
  const std::uint64_t padded = round_up(size, 16);
  if (offset + padded > limit)
    fail(ErrorCode::limit_exceeded, "a recording holds at most {} bytes of arguments; submit it and clear it", limit);
  data_.resize(offset + padded);
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(padded)};
}

void ListBuilder::clear() {
  commands_.clear();
  views_.clear();
  dependencies_.clear();
  data_.clear();
  hazards_.clear();
}

}  // namespace gimbal::hal::detail
