#pragma once

#include <gimbal/compute/detail/region.hpp>

#include <string>

namespace gimbal::compute::detail {

/// A run of bytes, in pieces that each fit one kernel argument. No element straddles two pieces.
struct Storage {
  hal::Device device;
  std::string label;
  std::uint64_t piece_bytes = 0;  ///< Of every piece but the last.
  bool padded = false;            ///< Each piece starts a buffer of its own, which goes on to a multiple of 16 bytes.
  std::vector<hal::ByteView> pieces;
  std::vector<hal::Owned<hal::Buffer<std::uint32_t>>> owned;
};

struct Tile {
  std::uint64_t row = 0;
  std::uint64_t column = 0;
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
};

/// Cuts regions of one shape into rectangles that lie within one piece of each. Along any row or column, the tiles come
/// in order. An empty shape has none.
std::vector<Tile> tiles_of(std::span<const Region> regions);
inline Region block(const Region& region, const Tile& tile) {
  return region.block(tile.row, tile.column, tile.rows, tile.columns);
}

/// A dense region that lives as long as what is recorded.
Region temporary(hal::Commands& commands, Format format, std::uint64_t rows, std::uint64_t columns, bool matrix = true);
/// The same rows as 32-bit words. Longer elements must follow each other along a row.
Region as_words(const Region& region);
/// Repeats a single row or column.
Region stretched(Region region, std::uint64_t rows, std::uint64_t columns);

/// A dense region in one piece as whole 16-byte vectors, the last of which may reach into the piece's padding. Null if
/// there is no such view.
hal::ByteView vector_bytes(const Region& region);

/// Whether the spans from the first element to the last meet.
bool overlap(const Region& a, const Region& b);
bool same_elements(const Region& a, const Region& b);

/// Such as `the 3 x 4 matrix "weights"`.
std::string describe(const Region& region);
void check_device(std::string_view operation, const hal::Commands& commands, const Region& region);
void check_apart(std::string_view operation, const Region& a, const Region& b);
void check_same_size(std::string_view operation, const Region& a, const Region& b);
/// The bytes of a dense region in one piece, for an operation that takes nothing else.
hal::ByteView single_run(std::string_view operation, const hal::Commands& commands, const Region& region);

template <class T> hal::View<T> view_of(const Region& region) { return {region.bytes()}; }
/// For sizes and strides within a piece, which always fit.
constexpr std::uint32_t narrow(std::uint64_t value) { return static_cast<std::uint32_t>(value); }

}  // namespace gimbal::compute::detail
