#pragma once

#include <gimbal/backend_kit/tree.hpp>

#include <optional>

namespace gimbal::wgsl {

/// A kernel may have this many views.
inline constexpr std::uint32_t most_views = 32;

/// How a kernel's views are bound, which its program must know.
struct Variant {
  std::uint64_t writable = 0;  ///< Bit i: view i is bound to be written. It may be set for an `In` view too.
  /// If set for an `In` view, it is read through that other one, which has the same range and holds vectors of four.
  std::array<std::optional<std::uint8_t>, most_views> through{};

  auto operator<=>(const Variant&) const = default;
};

/// A compute shader whose entry is `main`. View i is at binding i, and `Dispatch::data` is a uniform after the last.
std::string kernel_text(const kit::Kernel& kernel, std::span<const hal::detail::Parameter> parameters,
                        std::uint32_t lanes, const Variant& variant);

/// The size of that uniform.
std::uint32_t data_bytes(std::span<const hal::detail::Parameter> parameters);

}  // namespace gimbal::wgsl
