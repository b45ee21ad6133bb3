#include <gimbal/hal/sharing.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include "core.hpp"

namespace gimbal::hal {

std::string_view to_string(Sharing sharing) {
  return sharing == Sharing::same ? "same" : sharing == Sharing::interop ? "interop" : "copy";
}

namespace detail {
namespace {

struct SharedPair {
  Slot* exported;
  Slot* imported;
};

std::optional<SharedPair> share_memory(Core& exporter, Core& importer, std::uint64_t size, std::string_view label) {
  if (!exporter.info().capabilities.export_memory || !importer.info().capabilities.import_memory) return {};
  const std::uint64_t padded = round_up(size + (size == 0), 16);
  backend::ExternalMemory memory;
  std::unique_ptr<backend::Buffer> exported;
  std::unique_ptr<backend::Buffer> imported;
  try {
    exported = exporter.backend().export_buffer(padded, label, memory);
    if (exported) imported = importer.backend().import_buffer(padded, label, memory);
  } catch (const Error& error) {
    // Drivers say only at import whether they take each other's memory. The caller sees the copy in `sharing()`.
    if (error.code() == ErrorCode::device_lost) throw;
  }

  if (!imported) return {};
  Slot& first = exporter.resources().add(std::move(exported), BufferFacts{size}, label, size);
  Slot& second =
      importer.resources().add(std::move(imported), BufferFacts{size, false, &exporter, first.bits}, label, 0);
  first.facts = BufferFacts{size, false, &importer, second.bits};
  return SharedPair{&first, &second};
}

}  // namespace

bool Sharer::try_interop(std::uint64_t size, std::string_view label) {
  const auto& uuid = compute_.info().uuid;
  if (uuid != render_.info().uuid || uuid == decltype(DeviceInfo::uuid){}) return false;
  for (const bool render_exports : {true, false}) {
    Core& exporter = (render_exports ? render_ : compute_).core();
    const auto pair = share_memory(exporter, (render_exports ? compute_ : render_).core(), size, label);
    if (!pair) continue;
    compute_side = compute_.own(Buffer<std::byte>{(render_exports ? pair->imported : pair->exported)->bits});
    render_side = render_.own(Buffer<std::byte>{(render_exports ? pair->exported : pair->imported)->bits});
    exporter.zero(*pair->exported, 0);
    return true;
  }
  return false;
}

Sharer::Sharer(const Device& compute, const Device& render, std::uint64_t size, const SharedBufferDesc& desc)
    : compute_(compute), render_(render) {
  compute.core().check_buffer_size(size, desc.label);
  render.core().check_buffer_size(size, desc.label);
  if (compute != render && desc.interop && try_interop(size, desc.label)) {
    sharing = Sharing::interop;
    return;
  }

  compute_side = compute.own(compute.create_buffer<std::byte>({.count = size, .label = desc.label}));
  if (compute == render) return;
  sharing = Sharing::copy;
  render_side = render.own(render.create_buffer<std::byte>({.count = size, .label = desc.label}));
}

void Sharer::publish(std::uint64_t size) const {
  const Extent from = compute_.core().resources().resolve(ByteView{compute_side.bits, 0, size});
  if (sharing == Sharing::interop) compute_.core().wait(from.slot->last_write);
  if (sharing != Sharing::copy) return;
  const Extent to = render_.core().resources().resolve(ByteView{render_side.bits, 0, size});
  compute_.core().read(from, [&](std::uint64_t offset, std::span<const std::byte> bytes) {
    render_.core().write(to.part(offset, bytes.size()), bytes.data());
  });
}

}  // namespace detail
}  // namespace gimbal::hal
