#pragma once

#include <gimbal/hal/error.hpp>

#include <atomic>
#include <cstdint>
#include <vector>

namespace gimbal::render::detail {

[[noreturn]] void refuse_id(const char* noun, std::uint64_t bits);

/// Never 0, and repeats only after 2^32 calls in the process, so that it tells scenes apart as well as generations.
inline std::uint32_t next_stamp() {
  static std::atomic<std::uint32_t> last{0};
  const std::uint32_t stamp = ++last;
  return stamp != 0 ? stamp : ++last;
}

template <class Id> std::uint32_t slot_of(Id id) { return static_cast<std::uint32_t>(id.bits); }

/// Values behind ids that hold a slot and the stamp of its present occupant.
template <class Id, class T> class Slots {
public:
  explicit Slots(const char* noun) : noun_(noun) {}

  Id add(T value) {
    if (free_.empty()) {
      slots_.emplace_back();
      free_.push_back(static_cast<std::uint32_t>(slots_.size() - 1));
    }
    const std::uint32_t slot = free_.back();
    free_.pop_back();
    slots_[slot] = {next_stamp(), std::move(value)};
    return {std::uint64_t{slots_[slot].stamp} << 32 | slot};
  }
  void remove(Id id) {
    (*this)[id] = {};
    slots_[slot_of(id)].stamp = 0;
    free_.push_back(slot_of(id));
  }
  bool contains(Id id) const {
    const auto stamp = static_cast<std::uint32_t>(id.bits >> 32);
    return stamp != 0 && slot_of(id) < slots_.size() && slots_[slot_of(id)].stamp == stamp;
  }
  const T& operator[](Id id) const { return slots_[checked(id)].value; }
  T& operator[](Id id) { return slots_[checked(id)].value; }
  std::size_t size() const { return slots_.size() - free_.size(); }
  template <class Test> bool any_of(Test test) const {
    for (const Slot& slot : slots_)
      if (slot.stamp != 0 && test(slot.value)) return true;
    return false;
  }
  /// Calls `visit(id, value)` in the order of the slots.
  template <class Visit> void for_each(Visit visit) const {
    for (std::uint32_t slot = 0; slot < slots_.size(); ++slot)
      if (slots_[slot].stamp != 0) visit(Id{std::uint64_t{slots_[slot].stamp} << 32 | slot}, slots_[slot].value);
  }

private:
  struct Slot {
    std::uint32_t stamp = 0;
    T value;
  };
  std::uint32_t checked(Id id) const {
    if (!contains(id)) refuse_id(noun_, id.bits);
    return slot_of(id);
  }

  const char* noun_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> free_;
};

}  // namespace gimbal::render::detail
