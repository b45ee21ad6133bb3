#include "graph.hpp"
#include "reduce.kernel.hpp"
#include "tile_sums.hpp"

#include <gimbal/compute/reduce.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <bit>
#include <limits>

// Every reduction is one of the rows of a region, in levels whose shape depends only on the sizes, so it repeats
// exactly.
namespace gimbal::compute::detail {
namespace {

constexpr std::uint64_t reduce_lanes = 256;
constexpr std::uint64_t shortest_run = 8;
constexpr std::uint64_t longest_run = 32;

std::string_view name_of(Reduction reduction) {
  constexpr std::array<std::string_view, 5> names{"sum", "min", "max", "argmin", "argmax"};
  return names.at(static_cast<std::size_t>(reduction));
}

bool gives_places(Reduction reduction) { return reduction == Reduction::argmin || reduction == Reduction::argmax; }

/// Values, and for all but a sum the places that they came from.
struct Results {
  Region values;
  Region places;
};

/// Spreads a group's lanes so that neighbours read neighbouring elements.
kernels::Lines plan_level(Reduction reduction, const Region& x) {
  const bool by_rows = x.rows == 1 || x.column_stride <= x.row_stride;
  const std::uint64_t widest =
      by_rows ? reduce_lanes : reduce_lanes / std::min<std::uint64_t>(std::bit_ceil(x.rows), 32);
  const std::uint64_t along = std::min(std::bit_ceil(divide_up(x.columns, shortest_run)), widest);
  const std::uint64_t run = std::min(divide_up(x.columns, along * 4) * 4, longest_run);
  const bool lowest = reduction == Reduction::min || reduction == Reduction::argmin;
  return {.operation = reduction == Reduction::sum ? 0U
                       : lowest                    ? 1U
                                                   : 2U,
          .bias = x.format.type == Type::int32 ? 0x80000000U : 0U,
          .lines = narrow(x.rows),
          .size = narrow(x.columns),
          .line_stride = narrow(x.row_stride),
          .element_stride = narrow(x.column_stride),
          .along = narrow(along),
          .apart = by_rows ? 1U : narrow(reduce_lanes / along),
          .run = narrow(run),
          .chunks = narrow(divide_up(x.columns, along * run))};
}

void dispatch_level(hal::Commands& commands, const Results& to, const Results& from, const kernels::Lines& job) {
  const auto places = [&](const Results& results) {
    return results.places.storage ? view_of<std::uint32_t>(results.places)
                                  : view_of<std::uint32_t>(results.values).view(0, 0);
  };
  const auto dispatch = [&]<class T>(const auto& kernel, T) {
    commands.dispatch(kernel, divide_up(job.lines, reduce_lanes / job.along) * job.chunks, view_of<T>(to.values),
                      places(to), view_of<T>(from.values), places(from), job);
  };
  if (from.values.format.type == Type::float32) return dispatch(kernels::reduce_lines_float, float{});
  if (from.values.format.type == Type::float64) return dispatch(kernels::reduce_lines_double, double{});
  dispatch(kernels::reduce_lines_uint, std::uint32_t{});
}

/// Reduces rows that lie in one piece and start at column `first_column` of the whole.
void reduce_tile(hal::Commands& commands, Reduction reduction, const Results& to, Region x,
                 std::uint64_t first_column) {
  if (reduction == Reduction::sum && x.rows == 1 && x.dense() && x.format.size == 4)
    while (x.columns > reduce_lanes * longest_run) x = tile_sums(commands, x);

  for (Results from{.values = x};;) {
    kernels::Lines job = plan_level(reduction, from.values);
    job.has_places = from.places.storage ? 1 : 0;
    job.first_place = narrow(first_column);
    if (job.chunks == 1) {
      job.resume = first_column != 0 ? 1 : 0;
      return dispatch_level(commands, to, from, job);
    }
    Results partial{.values = temporary(commands, x.format, job.lines, job.chunks)};
    if (reduction != Reduction::sum)
      partial.places = temporary(commands, format_of<std::uint32_t>(), job.lines, job.chunks);
    dispatch_level(commands, partial, from, job);
    from = partial;
  }
}

/// `to` is a dense column with one element for each row of `x`.
void reduce_rows(hal::Commands& commands, Reduction reduction, const Region& to, const Region& x) {
  Results results{.values = to};
  if (gives_places(reduction)) {
    results = {temporary(commands, x.format, x.rows, 1), to};
  } else if (reduction != Reduction::sum) {
    results.places = temporary(commands, format_of<std::uint32_t>(), x.rows, 1);
  }

  std::vector<Region> regions{x, stretched(results.values, x.rows, x.columns)};
  if (results.places.storage) regions.push_back(stretched(results.places, x.rows, x.columns));
  for (const Tile& tile : tiles_of(regions)) {
    Results part{.values = results.values.block(tile.row, 0, tile.rows, 1)};
    if (results.places.storage) part.places = results.places.block(tile.row, 0, tile.rows, 1);
    reduce_tile(commands, reduction, part, block(x, tile), tile.column);
  }
}

template <class T> NodePointer neutral_of(Reduction reduction) {
  using Limits = std::numeric_limits<T>;
  const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const T lowest = Limits::has_infinity ? T(0) - Limits::infinity() : Limits::lowest();
  return Expression<T>(reduction == Reduction::sum ? T(0) : reduction == Reduction::max ? lowest : highest).node();
}

NodePointer result_of_nothing(Reduction reduction, Type type) {
  if (type == Type::float32) return neutral_of<float>(reduction);
  if (type == Type::float64) return neutral_of<double>(reduction);
  return type == Type::int32 ? neutral_of<std::int32_t>(reduction) : neutral_of<std::uint32_t>(reduction);
}

void check_reduction(const hal::Commands& commands, Reduction reduction, const Region& to, const Region& from,
                     Per per) {
  const std::string_view name = name_of(reduction);
  check_device(name, commands, to);
  const std::uint64_t lines = per == Per::whole ? 1 : per == Per::row ? from.rows : from.columns;
  if (to.size() != lines || (to.rows != 1 && to.columns != 1))
    fail(ErrorCode::invalid_argument, "{}: {} gives {} results, which do not match {}", name, describe(from), lines,
         describe(to));
  if (gives_places(reduction) && lines != 0 && from.size() / lines > std::numeric_limits<std::uint32_t>::max())
    fail(ErrorCode::limit_exceeded, "{}: the places in {} do not fit 32 bits. Work on slices", name, describe(from));
}

/// The shape that a formula's operands stretch to, on the device of the first.
Region shape_of(Reduction reduction, const NodePointer& formula) {
  Region shape{.columns = 1};
  for (const Node* node : nodes_of(formula)) {
    if (node->op != Op::load) continue;
    node->region.device();
    if (!shape.storage) shape.storage = node->region.storage;
    if (shape.rows == 1) shape.rows = node->region.rows;
    if (shape.columns == 1) shape.columns = node->region.columns;
    shape.matrix |= node->region.matrix;
  }

  if (!shape.storage)
    fail(ErrorCode::invalid_argument, "{}: the formula names no array, so it has no size", name_of(reduction));
  return shape;
}

}  // namespace

Region tile_sums(hal::Commands& commands, const Region& run) {
  const std::uint32_t count = narrow(run.size());
  Region sums = temporary(commands, run.format, 1, divide_up(count, sum_tile));
  if (run.format.type == Type::float32) {
    commands.dispatch(kernels::tile_sums_float, sums.size(), view_of<float>(sums), view_of<float>(run), count);
  } else {
    commands.dispatch(kernels::tile_sums_uint, sums.size(), view_of<std::uint32_t>(sums), view_of<std::uint32_t>(run),
                      count);
  }
  return sums;
}

void reduce(hal::Commands& commands, Reduction reduction, const Region& to, const Region& from, Per per) {
  check_device(name_of(reduction), commands, from);
  check_reduction(commands, reduction, to, from, per);
  if (from.size() == 0) return assign(commands, {{to, result_of_nothing(reduction, to.format.type)}});

  Region x = per == Per::column ? from.transposed() : from;
  if (per == Per::whole) {
    if (!from.dense()) copy(commands, x = temporary(commands, from.format, from.rows, from.columns), from);
    x = x.flat();
  }

  if (to.dense() && !overlap(to, x)) return reduce_rows(commands, reduction, to.reshaped(to.size(), 1), x);
  const Region results = temporary(commands, to.format, to.rows, to.columns, to.matrix);
  reduce_rows(commands, reduction, results.reshaped(to.size(), 1), x);
  copy(commands, to, results);
}

void reduce(hal::Commands& commands, Reduction reduction, const Region& to, const NodePointer& from, Per per) {
  if (from->op == Op::load) return reduce(commands, reduction, to, from->region, per);
  const Region shape = shape_of(reduction, from);
  check_reduction(commands, reduction, to, shape, per);
  const Region values = temporary(commands, {from->type, size_of(from->type)}, shape.rows, shape.columns, shape.matrix);
  assign(commands, {{values, from}});
  reduce(commands, reduction, to, values, per);
}

void reduce_now(Reduction reduction, Format format, void* result, const NodePointer& from) {
  const hal::Device device = shape_of(reduction, from).device();
  hal::Commands commands = device.record();
  const Region to = temporary(commands, format, 1, 1);
  reduce(commands, reduction, to, from, Per::whole);
  device.submit(commands);
  to.read({static_cast<std::byte*>(result), format.size});
}

}  // namespace gimbal::compute::detail
