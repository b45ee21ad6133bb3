// Buffers, timers and submission, as the public Device offers them.
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <cstring>

#include "recording.hpp"

namespace gimbal::hal {

using namespace detail;

namespace {

Extent start_of(Core& core, ByteView view, std::uint64_t size, std::string_view verb) {
  const Extent extent = core.resources().resolve(view);
  if (size > extent.size)
    fail(ErrorCode::out_of_range, "cannot {} {} bytes: the view of {} has {}", verb, size, extent.slot->name(),
         extent.size);
  return extent.part(0, size);
}

std::uint64_t issued_ticket(const Core& core, Ticket ticket) {
  const auto number = static_cast<std::uint64_t>(ticket);
  if (number > core.submitted()) fail(ErrorCode::invalid_argument, "{} never gave out ticket {}", core.name(), number);
  return number;
}

}  // namespace

void Core::check_buffer_size(std::uint64_t size, std::string_view label) const {
  if (size <= info().limits.buffer_bytes) return;
  fail(ErrorCode::limit_exceeded,
       "cannot create buffer '{}' of {}{} bytes: the limit on {} is {} (limits.buffer_bytes); split it over several",
       label, size == past_any_buffer ? "over " : "", size, name(), info().limits.buffer_bytes);
}

Core& Device::core() const {
  if (!core_) fail(ErrorCode::invalid_handle, "the device is null; get one from Device::open");
  return *core_;
}

const DeviceInfo& Device::info() const { return core().info(); }
std::uint64_t Device::allocated_bytes() const { return core().resources().allocated_bytes(); }

std::uint64_t Device::create_bytes(std::uint64_t size, std::span<const std::byte> data, bool mapped,
                                   std::string_view label) const {
  Core& state = core();
  state.check_buffer_size(size, label);
  if (data.size() > size)
    fail(ErrorCode::out_of_range, "cannot create buffer '{}' of {} bytes from {} bytes of data", label, size,
         data.size());

  auto object =
      state.allocate([&] { return state.backend().create_buffer(round_up(size + (size == 0), 16), mapped, label); },
                     [&] { return fmt::format("buffer '{}' of {} bytes", label, size); });
  Slot& slot = state.resources().add(std::move(object), BufferFacts{size, mapped}, label, size);
  try {
    state.zero(slot, data.size() / 4 * 4);
    state.write({&slot, 0, data.size()}, data.data());
  } catch (...) {
    state.destroy(slot);
    throw;
  }
  return slot.bits;
}

void Device::destroy_bits(std::uint64_t bits) const {
  if (bits != 0) core().destroy(core().resources().get(bits, "resource"));
}

void Device::release(std::uint64_t bits) const noexcept {
  try {
    if (Slot* slot = core_ ? core_->resources().find(bits) : nullptr) core_->destroy(*slot);
  } catch (const Error&) {
    // Only a lost device fails here, and its next call reports that.
  }
}

std::uint64_t Device::size_of(ByteView view) const { return core().resources().resolve(view).size; }

void Device::write_bytes(ByteView view, std::span<const std::byte> data) const {
  core().write(start_of(core(), view, data.size(), "write"), data.data());
}

void Device::read_bytes(ByteView view, std::span<std::byte> data) const {
  core().read(start_of(core(), view, data.size(), "read"), [&](std::uint64_t offset, std::span<const std::byte> piece) {
    detail::copy_on_host(data.data() + offset, piece.data(), piece.size());
  });
}

std::byte* Device::map_bytes(ByteView view) const {
  const Extent extent = core().resources().resolve(view);
  if (!std::get<BufferFacts>(extent.slot->facts).mapped)
    fail(ErrorCode::invalid_argument, "cannot map {}; create it with BufferDesc::mapped", extent.slot->name());
  return core().map(extent);
}

Timer Device::create_timer(std::string_view label) const {
  if (!info().capabilities.timers)
    fail(ErrorCode::unsupported, "{} has no timers (capabilities.timers)", core().name());
  return {core().resources().add(core().backend().create_timer(), TimerFacts{}, label, 0).bits};
}

double Device::seconds(Timer timer) const {
  const auto resource = core().resources().get<TimerFacts>(timer.bits);
  if (resource.slot.last_use == 0)
    fail(ErrorCode::invalid_argument, "{} has not run; submit commands that start and stop it", resource.name());
  core().wait(resource.slot.last_use);
  return core().backend().seconds(*resource.object());
}

Commands Device::record() const {
  core();
  return Commands(std::make_unique<Recording>(core_));
}

Ticket Device::submit(Commands& commands) const {
  Recording& recording = commands.recording();
  if (recording.core.get() != &core()) {
    fail(ErrorCode::invalid_handle, "the commands were recorded on another device, {}; submit them there",
         recording.core->name());
  }
  return Ticket{recording.submit()};
}

bool Device::finished(Ticket ticket) const { return core().finished(issued_ticket(core(), ticket)); }
void Device::wait(Ticket ticket) const { core().wait(issued_ticket(core(), ticket)); }
void Device::wait() const { core().wait_for_all(); }

}  // namespace gimbal::hal
