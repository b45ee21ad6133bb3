#include "storage.hpp"

#include <fmt/format.h>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

namespace gimbal::compute::detail {
namespace {

// 2^30 words, so that kernels can count a little past a piece's end in 32 bits.
constexpr std::uint64_t largest_piece = std::uint64_t{1} << 32;
constexpr std::uint64_t largest_array = std::uint64_t{1} << 40;

std::uint64_t piece_limit(const hal::Device& device) {
  const hal::Limits& limits = device.info().limits;
  return std::min({limits.buffer_bytes, limits.view_bytes, largest_piece}) / 16 * 16;
}

/// Whole rows where a row fits, so that few operations have to cut one.
std::uint64_t piece_bytes_for(std::uint64_t limit, Format format, std::uint64_t row_bytes) {
  if (format.size > limit)
    fail(ErrorCode::limit_exceeded, "An element of {} bytes is larger than this device's views of {} bytes",
         format.size, limit);
  const std::uint64_t unit = row_bytes <= limit ? row_bytes : std::uint64_t{format.size} * 4;
  return unit <= limit ? limit / unit * unit : format.size;
}

template <class Allocate>
Region allocate(const hal::Device& device, Region region, std::string_view label, const Allocate& allocate_piece) {
  auto storage = std::make_shared<Storage>(Storage{.device = device, .label = std::string(label), .padded = true});
  region.storage = storage;
  region.row_stride = region.columns;

  const std::uint64_t memory = device.info().memory_bytes;
  const std::uint64_t room = memory != 0 ? std::min(memory, largest_array) : largest_array;
  if (region.columns != 0 && region.rows > room / region.format.size / region.columns)
    fail(ErrorCode::out_of_memory, "There is no room for {}: {} holds at most {} bytes", describe(region),
         device.info().name, room);

  const std::uint64_t total = std::max<std::uint64_t>(region.size(), 1) * region.format.size;
  const std::uint64_t limit = piece_limit(device);
  storage->piece_bytes =
      total <= limit ? total : piece_bytes_for(limit, region.format, region.columns * region.format.size);
  for (std::uint64_t first = 0; first < total; first += storage->piece_bytes) {
    const std::uint64_t size = std::min(storage->piece_bytes, total - first);
    storage->pieces.push_back({allocate_piece(*storage, divide_up(size, 16) * 4), 0, size});
  }
  return region;
}

std::uint64_t first_byte(const Region& region) { return region.offset * region.format.size; }

std::uint64_t end_byte(const Region& region) {
  if (region.size() == 0) return first_byte(region);
  const std::uint64_t span = (region.rows - 1) * region.row_stride + (region.columns - 1) * region.column_stride + 1;
  return first_byte(region) + span * region.format.size;
}

std::vector<hal::ByteView> spans_of(const Region& region) {
  std::vector<hal::ByteView> spans;
  const std::uint64_t end = end_byte(region);
  for (std::uint64_t at = first_byte(region); at < end; at += spans.back().size) {
    const hal::ByteView& piece = region.storage->pieces[at / region.storage->piece_bytes];
    const std::uint64_t within = at % region.storage->piece_bytes;
    spans.push_back({piece.buffer, piece.offset + within, std::min(end - at, piece.size - within)});
  }
  return spans;
}

/// The leading part of `tile` to cut off so that `region` crosses fewer pieces, or all of it if it crosses none.
Tile leading_part(const Region& whole, Tile tile) {
  const Region region = block(whole, tile);
  const std::uint64_t piece = region.storage->piece_bytes / region.format.size;
  const std::uint64_t room = piece - 1 - region.offset % piece;
  const std::uint64_t down = (tile.rows - 1) * region.row_stride;
  const std::uint64_t across = (tile.columns - 1) * region.column_stride;
  if (down + across <= room) return tile;
  if (tile.rows > 1 && (tile.columns == 1 || region.row_stride >= region.column_stride)) {
    tile.rows = room < across ? 1 : (room - across) / region.row_stride + 1;
  } else {
    tile.columns = room < down ? 1 : (room - down) / region.column_stride + 1;
  }
  return tile;
}

std::string device_name(const hal::Device& device) {
  return fmt::format("{}:{} ({})", device.info().backend, device.info().index, device.info().name);
}

}  // namespace

Region Region::create(const hal::Device& device, Format format, std::uint64_t rows, std::uint64_t columns, bool matrix,
                      std::string_view label) {
  const Region shape{.format = format, .matrix = matrix, .rows = rows, .columns = columns};
  return allocate(device, shape, label, [&](Storage& storage, std::uint64_t words) {
    storage.owned.push_back(device.own(device.create_buffer<std::uint32_t>({.count = words, .label = label})));
    return storage.owned.back().bits;
  });
}

Region temporary(hal::Commands& commands, Format format, std::uint64_t rows, std::uint64_t columns, bool matrix) {
  const Region shape{.format = format, .matrix = matrix, .rows = rows, .columns = columns};
  return allocate(commands.device(), shape, "temporary", [&](Storage&, std::uint64_t words) {
    return commands.scratch<std::uint32_t>(words, "temporary").bits;
  });
}

Region Region::wrap(const hal::Device& device, Format format, hal::ByteView view) {
  const std::uint64_t count = device.count(hal::View<std::byte>{view}) / format.size;
  const std::uint64_t total = count * format.size;
  const std::uint64_t limit = piece_limit(device);
  const std::uint64_t alignment = device.info().limits.view_alignment;

  auto storage = std::make_shared<Storage>(Storage{.device = device});
  storage->piece_bytes = total + view.offset % alignment <= limit
                             ? std::max<std::uint64_t>(total, format.size)
                             : piece_bytes_for(limit - std::min(alignment, limit / 2), format, hal::rest);
  for (std::uint64_t first = 0; first == 0 || first < total; first += storage->piece_bytes)
    storage->pieces.push_back({view.buffer, view.offset + first, std::min(storage->piece_bytes, total - first)});
  return {.storage = std::move(storage), .format = format, .columns = count, .row_stride = count};
}

const hal::Device& Region::device() const {
  if (!storage)
    throw Error(
        ErrorCode::invalid_handle,
        "An array or matrix has no device: it was default-constructed or moved from. Create it on a device first");
  return storage->device;
}

hal::ByteView Region::bytes() const {
  const hal::Device& owner = device();
  if (size() == 0) return {storage->pieces[0].buffer, storage->pieces[0].offset, 0};
  const std::vector<hal::ByteView> spans = spans_of(*this);
  if (spans.size() > 1)
    fail(ErrorCode::limit_exceeded,
         "One view cannot hold {}, which {} keeps in pieces of {} elements. Take a slice within a piece",
         describe(*this), device_name(owner), storage->piece_bytes / format.size);
  return spans[0];
}

hal::ByteView vector_bytes(const Region& region) {
  hal::ByteView bytes = region.bytes();
  const Storage& storage = *region.storage;
  if (storage.padded && bytes.offset + bytes.size == storage.pieces[first_byte(region) / storage.piece_bytes].size)
    bytes.size = round_up(bytes.size, 16);
  return region.dense() && bytes.offset % 16 == 0 && bytes.size % 16 == 0 ? bytes : hal::ByteView{};
}

std::vector<Tile> tiles_of(std::span<const Region> regions) {
  std::vector<Tile> tiles;
  if (regions[0].size() == 0) return tiles;
  std::vector<Tile> waiting{{0, 0, regions[0].rows, regions[0].columns}};
  while (!waiting.empty()) {
    Tile tile = waiting.back();
    waiting.pop_back();
    for (std::size_t i = 0; i < regions.size();) {
      const Tile part = leading_part(regions[i], tile);
      if (part.rows < tile.rows) {
        waiting.push_back({tile.row + part.rows, tile.column, tile.rows - part.rows, tile.columns});
      } else if (part.columns < tile.columns) {
        waiting.push_back({tile.row, tile.column + part.columns, tile.rows, tile.columns - part.columns});
      } else {
        ++i;
      }
      tile = part;
    }
    tiles.push_back(tile);
  }
  return tiles;
}

bool overlap(const Region& a, const Region& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  if (a.storage == b.storage) return first_byte(a) < end_byte(b) && first_byte(b) < end_byte(a);
  if (!a.storage->owned.empty() && !b.storage->owned.empty()) return false;
  const std::vector<hal::ByteView> others = spans_of(b);
  return std::ranges::any_of(spans_of(a), [&](const hal::ByteView& x) {
    return std::ranges::any_of(others, [&](const hal::ByteView& y) {
      return x.buffer == y.buffer && x.offset < y.offset + y.size && y.offset < x.offset + x.size;
    });
  });
}

bool same_elements(const Region& a, const Region& b) {
  if (a.format != b.format || a.rows != b.rows || a.columns != b.columns) return false;
  if ((a.rows > 1 && a.row_stride != b.row_stride) || (a.columns > 1 && a.column_stride != b.column_stride))
    return false;
  if (a.storage == b.storage) return a.offset == b.offset;
  if (!overlap(a, b)) return false;
  return std::ranges::equal(spans_of(a), spans_of(b), [](const hal::ByteView& x, const hal::ByteView& y) {
    return x.buffer == y.buffer && x.offset == y.offset && x.size == y.size;
  });
}

std::string describe(const Region& region) {
  const bool named = region.storage && !region.storage->label.empty();
  const std::string name = named ? fmt::format(" \"{}\"", region.storage->label) : "";
  return region.matrix ? fmt::format("the {} x {} matrix{}", region.rows, region.columns, name)
                       : fmt::format("the array{} of {} elements", name, region.size());
}

void check_device(std::string_view operation, const hal::Commands& commands, const Region& region) {
  if (region.device() != commands.device())
    fail(ErrorCode::invalid_argument,
         "{}: {} is on {}, but the work is on another device, {}. Create all operands on one device", operation,
         describe(region), device_name(region.device()), device_name(commands.device()));
}

void check_apart(std::string_view operation, const Region& a, const Region& b) {
  if (overlap(a, b))
    fail(ErrorCode::invalid_argument, "{}: {} overlaps {}. Use separate arrays", operation, describe(a), describe(b));
}

void check_same_size(std::string_view operation, const Region& a, const Region& b) {
  if (a.size() != b.size())
    fail(ErrorCode::invalid_argument, "{}: {} and {} must be of one size", operation, describe(a), describe(b));
}

hal::ByteView single_run(std::string_view operation, const hal::Commands& commands, const Region& region) {
  check_device(operation, commands, region);
  if (!region.dense())
    fail(ErrorCode::invalid_argument, "{}: the elements of {} do not follow each other. Copy them to an array first",
         operation, describe(region));
  if (spans_of(region).size() > 1)
    fail(ErrorCode::limit_exceeded, "{} cannot cross pieces, and {} keeps {} in pieces of {} elements. Work on slices",
         operation, device_name(region.device()), describe(region), region.storage->piece_bytes / region.format.size);
  return region.bytes();
}

}  // namespace gimbal::compute::detail
