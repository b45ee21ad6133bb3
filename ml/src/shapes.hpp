#pragma once

#include <gimbal/ml/network.hpp>
#include <gimbal/support/numbers.hpp>

namespace gimbal::ml {

using Shape = std::vector<std::uint64_t>;

inline constexpr std::uint64_t most_layers = 4096;
inline constexpr std::uint64_t deepest_nesting = 16;
inline constexpr std::uint64_t widest_layer = 1U << 24;
inline constexpr std::uint64_t most_parameters = 1U << 28;

/// Such as "[512, 784]".
std::string shape_text(const Shape& shape);

inline std::string weight_name(std::size_t layer) { return std::to_string(layer) + ".weight"; }

/// Parts of one array start at multiples of this many floats, so that no API binds a part together with its neighbour.
inline constexpr std::uint64_t part_alignment = 64;
/// Parameters are padded to a multiple of this many floats, which one group of an optimiser's kernel takes.
inline constexpr std::uint64_t parameter_block = 1024;

/// For kernels, which take a matrix whose columns are neighbours as a view and this.
std::uint32_t stride_of(const Floats& matrix);
inline std::uint32_t columns_of(const Floats& matrix) { return static_cast<std::uint32_t>(matrix.columns()); }
inline std::uint32_t rows_of(const Floats& matrix) { return static_cast<std::uint32_t>(matrix.rows()); }
/// Where a matrix starts in its array.
inline std::uint32_t offset_of(const Floats& matrix) {
  return static_cast<std::uint32_t>(matrix.view().bytes.offset / sizeof(float));
}

}  // namespace gimbal::ml
