#pragma once

#include "resources.hpp"

namespace gimbal::hal::backend::webgpu {

/// The mask of one view.
constexpr std::uint64_t bit(std::size_t view) { return std::uint64_t{1} << view; }

/// How to bind a dispatch's views within two of WebGPU's rules: all views of a written buffer must be bound to be
/// written, and no two of those may overlap. The hal lets views that are read overlap, and any two ranges can, since
/// each starts on `Limits::view_alignment`.
class Aliases {
public:
  Aliases(const Kernel& kernel, std::span<const Range> views);

  wgsl::Variant variant;
  std::uint64_t unused = 0;  ///< The kernel does not reach these bindings, so any other memory will do.
  std::uint64_t copied = 0;  ///< It gets a copy of each of these. That is the last resort, since it ends the pass.

private:
  bool in_place(std::size_t view) const { return ((unused | copied) & bit(view)) == 0; }
  bool shares_with_writer(std::size_t view) const;
  bool same(std::size_t first, std::size_t second) const;
  bool overlap(std::size_t first, std::size_t second) const;

  std::uint64_t writes_;
  std::span<const Range> views_;
};

}  // namespace gimbal::hal::backend::webgpu
