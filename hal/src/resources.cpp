#include "resources.hpp"

#include <gimbal/support/fail.hpp>

#include <bitset>
#include <mutex>

namespace gimbal::hal::detail {
namespace {

// A handle is 16 bits of device, 24 of generation and 24 of slot.
constexpr std::uint64_t field_mask = (1U << 24) - 1;
constexpr std::uint64_t one_generation = 1U << 24;
constexpr int device_shift = 48;

/// Ids go round, so that a closed device's handles stay foreign for as long as possible.
struct DeviceIds {
  std::mutex mutex;
  std::bitset<65536> taken{1};  // Id 0 is kept for the null handle.
  std::uint16_t last = 0;
};

DeviceIds& device_ids() {
  static auto* ids = new DeviceIds;  // Never freed, since a device may close during exit.
  return *ids;
}

}  // namespace

std::string Slot::name() const {
  const std::string_view noun = std::visit([](const auto& kind) { return kind.noun; }, facts);
  return label.empty() ? fmt::format("unlabelled {} #{}", noun, bits & field_mask)
                       : fmt::format("{} '{}'", noun, label);
}

Resources::Resources() {
  DeviceIds& ids = device_ids();
  const std::lock_guard lock(ids.mutex);
  if (ids.taken.all()) fail(ErrorCode::limit_exceeded, "65,535 devices are open, which is the limit; close some");
  while (ids.taken[ids.last]) ++ids.last;
  device_id_ = ids.last++;
  ids.taken[device_id_] = true;
}

Resources::~Resources() {
  DeviceIds& ids = device_ids();
  const std::lock_guard lock(ids.mutex);
  ids.taken[device_id_] = false;
}

Slot& Resources::add(std::unique_ptr<backend::Object> object, const Facts& facts, std::string_view label,
                     std::uint64_t bytes) {
  if (!object) fail(ErrorCode::unsupported, "the back end claims a capability that it does not implement");
  if (free_.empty()) {
    if (slots_.size() > field_mask)
      fail(ErrorCode::limit_exceeded, "the device has {} resources, which is the limit; destroy some", slots_.size());
    const std::uint64_t bits = device_id_ << device_shift | slots_.size();
    free_.push_back(&slots_.emplace_back(Slot{.bits = bits}));
  }

  Slot& slot = *free_.back();
  slot = {slot.bits + one_generation, std::move(object), facts, std::string(label), bytes};
  free_.pop_back();
  allocated_bytes_ += bytes;
  return slot;
}

std::unique_ptr<backend::Object> Resources::remove(Slot& slot) {
  // A slot whose generations have run out is never used again.
  if ((slot.bits / one_generation & field_mask) != field_mask) free_.push_back(&slot);
  allocated_bytes_ -= slot.bytes;
  return std::move(slot.object);
}

Slot* Resources::find(std::uint64_t bits) {
  if ((bits & field_mask) >= slots_.size()) return nullptr;
  Slot& slot = slots_[bits & field_mask];
  return slot.bits == bits && slot.object ? &slot : nullptr;
}

Slot& Resources::get(std::uint64_t bits, std::string_view noun) {
  if (Slot* slot = find(bits)) return *slot;
  if (bits == 0) fail(ErrorCode::invalid_handle, "the {} handle is null; create the {} first", noun, noun);
  if (bits >> device_shift != device_id_)
    fail(ErrorCode::invalid_handle, "the {} belongs to another device; use it on the device that created it", noun);
  const std::uint64_t index = bits & field_mask;
  const bool remembered = index < slots_.size() && slots_[index].bits == bits;
  fail(ErrorCode::invalid_handle, "{} was destroyed, so its handle is stale; keep it alive while it is in use",
       remembered ? slots_[index].name() : fmt::format("the {}", noun));
}

void Resources::refuse_kind(const Slot& slot, std::string_view noun) {
  fail(ErrorCode::invalid_handle, "{} was passed where a {} is needed", slot.name(), noun);
}

Extent Resources::resolve(ByteView view) {
  const auto buffer = get<BufferFacts>(view.buffer);
  const std::uint64_t wanted = view.size == rest ? 0 : view.size;
  if (view.offset > buffer->size || wanted > buffer->size - view.offset) {
    fail(ErrorCode::out_of_range, "a view of {} bytes from byte {} is out of range: {} has {} bytes", wanted,
         view.offset, buffer.name(), buffer->size);
  }
  return {&buffer.slot, view.offset, view.size == rest ? buffer->size - view.offset : view.size};
}

Plane Resources::resolve(Image image) {
  const auto texture = get<TextureFacts>(image.texture.bits);
  const TextureDesc& desc = texture->desc;
  if (image.level >= desc.levels || image.layer >= desc.layers) {
    fail(ErrorCode::out_of_range, "level {} of layer {} is out of range: {} has {} levels and {} layers", image.level,
         image.layer, texture.name(), desc.levels, desc.layers);
  }

  return {texture,
          {texture.object(), image.level, image.layer},
          std::max(desc.width >> image.level, 1U),
          std::max(desc.height >> image.level, 1U)};
}

}  // namespace gimbal::hal::detail
