#include <gimbal/support/fail.hpp>

#include "recording.hpp"

namespace gimbal::hal {
namespace {

std::uint64_t find_native(detail::Core& core, std::string_view type, backend::Buffer* buffer,
                          backend::Texture* texture) {
  core.wait_for_all();
  const bool has_any = core.info().capabilities.native_handles;
  if (const auto handle = has_any ? core.backend().native_handle(type, buffer, texture) : std::nullopt) return *handle;
  fail(ErrorCode::unsupported, "{} has no '{}' for {}", core.name(), type,
       buffer    ? "a buffer"
       : texture ? "a texture"
                 : "the device");
}

}  // namespace

std::uint64_t Device::native_handle(std::string_view type) const { return find_native(core(), type, nullptr, nullptr); }

std::uint64_t Device::native_handle(ByteView buffer, std::string_view type) const {
  return find_native(core(), type, core().resources().resolve(buffer).range().buffer, nullptr);
}

std::uint64_t Device::native_handle(Texture texture, std::string_view type) const {
  return find_native(core(), type, nullptr, core().resources().resolve(Image(texture)).image.texture);
}

}  // namespace gimbal::hal
