#include "sort.hpp"

#include "sort.kernel.hpp"
#include "storage.hpp"

#include <gimbal/hal/backend_overrides.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

namespace gimbal::compute::detail {
namespace {

using Words = hal::View<std::uint32_t>;

constexpr std::uint32_t digit_bits = 8;
constexpr std::uint64_t digits = 1U << digit_bits;
constexpr std::uint64_t sort_tile = 256 * 14;
constexpr std::uint64_t most_tiled_chunks = 4096;
constexpr std::uint64_t most_walked_chunks = 64;
constexpr std::uint64_t shortest_walked_chunk = 16384;

/// `values` is empty in a sort of keys alone.
struct Pairs {
  Words keys;
  Words values;
};

kernels::Pass plan_passes(const Region& keys, bool has_values, bool descending, SortShape shape) {
  const std::uint64_t count = keys.size();
  const std::uint64_t chunk_size = shape == SortShape::tiles
                                       ? divide_up(count, sort_tile * most_tiled_chunks) * sort_tile
                                       : std::max(divide_up(count, most_walked_chunks), shortest_walked_chunk);
  const bool floats = keys.format.type == Type::float32;
  const std::uint32_t sign = keys.format.type == Type::uint32 ? 0U : 0x80000000U;
  return {.count = narrow(count),
          .chunk_size = narrow(chunk_size),
          .chunks = narrow(divide_up(count, chunk_size)),
          .has_values = has_values ? 1U : 0U,
          .flip = descending ? ~sign : sign,
          .flip_negative = floats ? 0x7FFFFFFFU : 0U,
          .nan_above = floats ? 0x7F800000U : ~0U};
}

class Sorter {
public:
  Sorter(hal::Commands& commands, const Pairs& pairs, const kernels::Pass& pass, SortShape shape)
      : commands_(commands),
        pass_(pass),
        shape_(shape),
        tiles_(divide_up(pass.count, sort_tile)),
        own_(pairs),
        offsets_(scratch(digits * pass.chunks)),
        totals_(scratch(digits)),
        // With enough to spare that it can be an override's workspace.
        shifts_(scratch(digits * (shape == SortShape::tiles ? tiles_ + spare_tiles : 1))) {
    spare_.keys = scratch(pass.count);
    spare_.values = pass.has_values != 0 ? scratch(pass.count) : spare_.keys.view(0, 0);
  }

  bool try_override(std::uint32_t bits) {
    constexpr auto both = hal::detail::Access::read_write;
    const hal::backend::SortOverride description{.count = pass_.count,
                                                 .bits = bits,
                                                 .has_values = pass_.has_values,
                                                 .workspace_bytes = narrow(commands_.device().count(shifts_) * 4)};
    const auto values = [&](const Pairs& pairs) {
      return pass_.has_values != 0 ? pairs.values.bytes : hal::ByteView{};
    };
    const std::array<hal::detail::OverrideView, 5> views{
        {{own_.keys, both}, {values(own_), both}, {spare_.keys, both}, {values(spare_), both}, {shifts_, both}}};
    return hal::detail::Internals::try_override(commands_, description.operation,
                                                std::as_bytes(std::span(&description, 1)), views);
  }

  void run(std::uint32_t bits) {
    bool in_spare = false;
    for (pass_.shift = 0; pass_.shift < bits; pass_.shift += digit_bits, in_spare = !in_spare) {
      pass_.mask = (1U << std::min(bits - pass_.shift, digit_bits)) - 1;
      run_pass(in_spare ? own_ : spare_, in_spare ? spare_ : own_);
    }
    if (in_spare) commands_.copy(spare_.keys, own_.keys);
    if (in_spare && pass_.has_values != 0) commands_.copy(spare_.values, own_.values);
  }

private:
  static constexpr std::uint64_t spare_tiles = 16;

  Words scratch(std::uint64_t count) { return commands_.scratch<std::uint32_t>(count, "sort scratch"); }

  void run_pass(const Pairs& to, const Pairs& from) {
    if (shape_ == SortShape::tiles) {
      commands_.dispatch(kernels::sort_count_tiles, pass_.chunks, offsets_, shifts_, from.keys, pass_);
      commands_.dispatch(kernels::sort_offsets, digits, offsets_, totals_, pass_.chunks);
      commands_.dispatch(kernels::sort_scatter_tiles, tiles_, to.keys, to.values, from.keys, from.values, offsets_,
                         totals_, shifts_, pass_);
    } else {
      commands_.dispatch(kernels::sort_count_chunks, pass_.chunks, offsets_, from.keys, pass_);
      commands_.dispatch(kernels::sort_scatter_chunks, pass_.chunks, to.keys, to.values, from.keys, from.values,
                         offsets_, pass_);
    }
  }

  hal::Commands& commands_;
  kernels::Pass pass_;
  SortShape shape_;
  std::uint64_t tiles_;
  Pairs own_;
  Pairs spare_;
  Words offsets_;
  Words totals_;
  Words shifts_;
};

}  // namespace

void sort(hal::Commands& commands, const Region& keys, const Region* values, const SortOptions& options,
          SortShape shape) {
  Pairs pairs{.keys = {single_run("sort", commands, keys)}};
  pairs.values = values != nullptr ? Words{single_run("sort", commands, *values)} : pairs.keys.view(0, 0);
  if (values != nullptr) {
    check_same_size("sort", keys, *values);
    check_apart("sort", keys, *values);
  }

  const bool is_unsigned = keys.format.type == Type::uint32;
  if (options.bits > 32 || (options.bits != 32 && !is_unsigned))
    fail(ErrorCode::invalid_argument, "sort: {} cannot be sorted by {} bits. Unsigned keys take 0 to 32, and others 32",
         describe(keys), options.bits);
  if (keys.size() < 2 || options.bits == 0) return;

  Sorter sorter(commands, pairs, plan_passes(keys, values != nullptr, options.descending, shape), shape);
  if (!is_unsigned || options.descending || !sorter.try_override(options.bits)) sorter.run(options.bits);
}

void sort(hal::Commands& commands, const Region& keys, const Region* values, const SortOptions& options) {
  const bool on_processor = commands.device().info().kind == hal::DeviceKind::cpu;
  sort(commands, keys, values, options, on_processor ? SortShape::chunks : SortShape::tiles);
}

}  // namespace gimbal::compute::detail
