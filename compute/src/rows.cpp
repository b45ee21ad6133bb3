#include "rows.kernel.hpp"
#include "storage.hpp"

#include <gimbal/compute/primitives.hpp>
#include <gimbal/support/fail.hpp>

#include <limits>

namespace gimbal::compute::detail {
namespace {

Region rows_of(const Region& region) { return region.matrix ? region : region.transposed(); }

void check_rows(std::string_view operation, const hal::Commands& commands, const Region& list, const Region& table,
                const Region& indices) {
  for (const Region* region : {&list, &table, &indices}) check_device(operation, commands, *region);
  if (rows_of(list).columns != rows_of(table).columns)
    fail(ErrorCode::invalid_argument, "{}: the rows of {} and of {} must be of one length", operation, describe(list),
         describe(table));
  if (rows_of(list).rows != indices.size())
    fail(ErrorCode::invalid_argument, "{}: {} needs one row for each index in {}", operation, describe(list),
         describe(indices));
  if (rows_of(table).rows > std::numeric_limits<std::uint32_t>::max())
    fail(ErrorCode::limit_exceeded, "{}: 32-bit indices do not reach all of {}. Use longer rows, or slices", operation,
         describe(table));
  check_apart(operation, list, table);
}

bool holds_vectors(const Region& words) {
  return words.column_stride == 1 && words.columns % 4 == 0 && words.row_stride % 4 == 0 &&
         words.bytes().offset % 16 == 0;
}

template <class T, class Kernel>
void dispatch_rows(hal::Commands& commands, const Kernel& kernel, const Region& list, const Region& table,
                   const Region& indices, std::uint64_t first_row, bool is_last) {
  constexpr std::uint64_t words = sizeof(T) / 4;
  const kernels::Rows job{.columns = narrow(list.columns / words),
                          .list_row_stride = narrow(list.row_stride / words),
                          .list_column_stride = narrow(list.column_stride),
                          .table_row_stride = narrow(table.row_stride / words),
                          .table_column_stride = narrow(table.column_stride),
                          .first_row = narrow(first_row),
                          .table_rows = narrow(table.rows),
                          .is_last = is_last ? 1U : 0U};
  commands.dispatch(kernel, list.size() / words, view_of<T>(list), view_of<T>(table), view_of<std::uint32_t>(indices),
                    job);
}

/// Every part of the table sees every index, and takes those that fall within it.
template <class WordKernel, class VectorKernel>
void move_rows(hal::Commands& commands, const WordKernel& by_words, const VectorKernel& by_vectors, const Region& list,
               const Region& table, const Region& indices) {
  const Region index_column = indices.reshaped(indices.size(), 1);
  for (const Tile& part : tiles_of({&table, 1})) {
    const Region table_part = block(table, part);
    const bool is_last = part.row + part.rows == table.rows;
    const std::array<Region, 2> regions{list.block(0, part.column, list.rows, part.columns),
                                        stretched(index_column, list.rows, part.columns)};
    for (const Tile& tile : tiles_of(regions)) {
      const Region from_list = block(regions[0], tile);
      const Region from_table = table_part.block(0, tile.column, part.rows, tile.columns);
      const Region from_indices = block(regions[1], tile);
      if (holds_vectors(from_list) && holds_vectors(from_table)) {
        dispatch_rows<uint4>(commands, by_vectors, from_list, from_table, from_indices, part.row, is_last);
      } else {
        dispatch_rows<std::uint32_t>(commands, by_words, from_list, from_table, from_indices, part.row, is_last);
      }
    }
  }
}

}  // namespace

void gather(hal::Commands& commands, const Region& to, const Region& from, const Region& indices) {
  check_rows("gather", commands, to, from, indices);
  check_apart("gather", to, indices);
  const Region list = as_words(rows_of(to));
  if (from.size() == 0) return assign(commands, {{list, Expression<std::uint32_t>(0).node()}});
  move_rows(commands, kernels::gather_words, kernels::gather_vectors, list, as_words(rows_of(from)), indices);
}

void scatter(hal::Commands& commands, const Region& to, const Region& from, const Region& indices) {
  check_rows("scatter", commands, from, to, indices);
  check_apart("scatter", to, indices);
  move_rows(commands, kernels::scatter_words, kernels::scatter_vectors, as_words(rows_of(from)), as_words(rows_of(to)),
            indices);
}

}  // namespace gimbal::compute::detail
