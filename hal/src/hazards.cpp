#include "hazards.hpp"

namespace gimbal::hal::detail {

Hazards::Set Hazards::link(backend::Command& command, std::uint32_t index, const Set& needed,
                           std::vector<std::uint32_t>& dependencies) {
  command.after.offset = static_cast<std::uint32_t>(dependencies.size());
  Set ancestors;
  // Going backwards meets a command before its ancestors, so edges that others imply are dropped.
  for (std::size_t position = recent_.size(); position-- > 0;) {
    if (!needed[position] || ancestors[position]) continue;
    ancestors |= recent_[position].ancestors;
    ancestors[position] = true;
    dependencies.push_back(recent_[position].index);
    ++command.after.size;
    if (recent_[position].index >= last_barrier_) command.barrier = true;
  }
  if (command.barrier) last_barrier_ = index;
  return ancestors;
}

void Hazards::order(backend::Command& command, std::uint32_t index, std::span<const Touch> touches,
                    std::vector<std::uint32_t>& dependencies) {
  if (recent_.size() == window) {
    fence(command, index, dependencies);
    return;
  }

  Set needed;
  needed[0] = starts_with_fence_;
  for (const Touch& touch : touches) {
    std::erase_if(outstanding_, [&](const Outstanding& earlier) {
      const Extent& before = earlier.touch.extent;
      if (!(touch.write || earlier.touch.write) || !touch.extent.overlaps(before)) return false;
      needed[earlier.position] = true;
      // Whatever conflicts with a wholly overwritten access conflicts with this command too.
      return touch.write && touch.extent.offset <= before.offset &&
             before.offset + before.size <= touch.extent.offset + touch.extent.size;
    });
  }

  for (const Touch& touch : touches) outstanding_.push_back({touch, recent_.size()});
  const Set ancestors = link(command, index, needed, dependencies);
  recent_.push_back({index, ancestors});
}

void Hazards::fence(backend::Command& command, std::uint32_t index, std::vector<std::uint32_t>& dependencies) {
  link(command, index, ~Set(), dependencies);
  outstanding_.clear();
  recent_.assign(1, {index, {}});
  starts_with_fence_ = true;
}

void Hazards::clear() {
  recent_.clear();
  outstanding_.clear();
  starts_with_fence_ = false;
  last_barrier_ = 0;
}

}  // namespace gimbal::hal::detail
