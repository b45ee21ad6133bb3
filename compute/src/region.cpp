#include "storage.hpp"

#include <gimbal/compute/expression.hpp>
#include <gimbal/support/fail.hpp>

namespace gimbal::compute::detail {
namespace {

std::uint64_t checked_count(const Region& region, std::string_view what, std::uint64_t first, std::uint64_t count,
                            std::uint64_t extent) {
  if (first <= extent && count == hal::rest) return extent - first;
  if (first <= extent && count <= extent - first) return count;
  const std::string amount = count == hal::rest ? "The" : std::to_string(count);
  fail(ErrorCode::out_of_range, "{} {} from {} on do not lie within {}", amount, what, first, describe(region));
}

/// Word `word` of every element.
Region word_plane(Region region, std::uint64_t word) {
  const std::uint64_t words = region.format.size / 4;
  region.format = format_of<std::uint32_t>();
  region.offset = region.offset * words + word;
  region.row_stride *= words;
  region.column_stride *= words;
  return region;
}

template <class Byte, class Move> void for_each_run(const Region& region, std::span<Byte> data, const Move& move) {
  const Region flat = region.flat();
  for (const Tile& tile : tiles_of({&flat, 1})) {
    const hal::ByteView run = block(flat, tile).bytes();
    move(hal::View<std::byte>{run}, data.subspan(tile.column * flat.format.size, run.size));
  }
}

Region dense_twin(const Region& region) {
  return Region::create(region.device(), region.format, region.rows, region.columns, region.matrix, "transfer");
}

void copy_now(const Region& to, const Region& from) {
  hal::Commands commands = to.device().record();
  copy(commands, to, from);
  to.device().submit(commands);
}

}  // namespace

Region Region::block(std::uint64_t row, std::uint64_t column, std::uint64_t row_count,
                     std::uint64_t column_count) const {
  Region part = *this;
  part.rows = checked_count(*this, "rows", row, row_count, rows);
  part.columns = checked_count(*this, matrix ? "columns" : "elements", column, column_count, columns);
  part.offset += row * row_stride + column * column_stride;
  return part;
}

Region Region::transposed() const {
  Region turned = *this;
  std::swap(turned.rows, turned.columns);
  std::swap(turned.row_stride, turned.column_stride);
  return turned;
}

Region Region::flat() const {
  Region line = reshaped(1, size());
  line.matrix = false;
  return line;
}

Region Region::reshaped(std::uint64_t row_count, std::uint64_t column_count) const {
  if (!dense())
    fail(ErrorCode::invalid_argument,
         "The elements of {} do not follow each other. Copy it to a matrix of its own first", describe(*this));
  if (column_count == 0 ? size() != 0 : size() % column_count != 0 || size() / column_count != row_count)
    fail(ErrorCode::invalid_argument, "A {} x {} matrix cannot be made of {}", row_count, column_count,
         describe(*this));
  return {storage, format, true, offset, row_count, column_count, column_count, 1};
}

void Region::read(std::span<std::byte> data) const {
  const Region source = dense() ? *this : dense_twin(*this);
  if (!dense()) copy_now(source, *this);
  for_each_run(source, data, [&](hal::View<std::byte> run, std::span<std::byte> part) { device().read(run, part); });
}

void Region::write(std::span<const std::byte> data) const {
  if (data.size() != size() * format.size)
    fail(ErrorCode::invalid_argument, "write: {} elements were given for {}", data.size() / format.size,
         describe(*this));
  const Region target = dense() ? *this : dense_twin(*this);
  for_each_run(target, data,
               [&](hal::View<std::byte> run, std::span<const std::byte> part) { device().write(run, part); });
  if (!dense()) copy_now(*this, target);
}

Region as_words(const Region& region) {
  if (region.format.size == 4) return word_plane(region, 0);
  if (region.columns > 1 && region.column_stride != 1)
    fail(ErrorCode::invalid_argument,
         "The elements of {} are longer than a word and transposed. Copy it to a matrix of its own first",
         describe(region));
  Region words = word_plane(region, 0);
  words.columns *= region.format.size / 4;
  words.column_stride = 1;
  return words;
}

Region stretched(Region region, std::uint64_t rows, std::uint64_t columns) {
  if (region.rows == 1) region.row_stride = 0;
  if (region.columns == 1) region.column_stride = 0;
  region.rows = rows;
  region.columns = columns;
  return region;
}

void copy(hal::Commands& commands, const Region& to, const Region& from) {
  std::vector<Statement> statements;
  if (to.dense() && from.dense() && to.rows == from.rows && to.columns == from.columns) {
    statements.emplace_back(as_words(to.flat()), load_node(as_words(from.flat())));
  } else {
    for (std::uint64_t word = 0; word < to.format.size / 4; ++word)
      statements.emplace_back(word_plane(to, word), load_node(word_plane(from, word)));
  }
  assign(commands, statements);
}

}  // namespace gimbal::compute::detail
