#pragma once

#include <gimbal/backend_kit/tree.hpp>

namespace gimbal::wgsl {

/// What the tree leaves open about a kernel's program.
struct Variant {
  std::uint32_t lanes = 0;     ///< In a group.
  std::uint64_t writable = 0;  ///< Bit i: view i is bound to be written. It may be set for an `In` view too.
};

/// A compute shader whose entry is `main`. View i is at binding i, and `Dispatch::data` is a uniform after the last.
std::string kernel_text(const kit::Kernel& kernel, std::span<const hal::detail::Parameter> parameters,
                        const Variant& variant);

/// The size of that uniform.
std::uint32_t data_bytes(std::span<const hal::detail::Parameter> parameters);

}  // namespace gimbal::wgsl
