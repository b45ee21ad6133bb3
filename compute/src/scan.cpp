#include "scan.hpp"

#include "scan.kernel.hpp"
#include "tile_sums.hpp"

#include <gimbal/compute/primitives.hpp>
#include <gimbal/hal/backend_overrides.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

namespace gimbal::compute::detail {
namespace {

// Up to here each group adds up the tiles before it by itself, which saves a dispatch.
constexpr std::uint64_t most_unscanned_tiles = 1024;

template <class T, class Apart, class InPlace>
void dispatch_scan(hal::Commands& commands, const Apart& apart, const InPlace& in_place, const Region& to,
                   const Region& from, const Region& sums, const kernels::Scan& job) {
  if (same_elements(to, from)) {
    commands.dispatch(in_place, sums.size(), view_of<T>(to), view_of<T>(sums), job);
  } else {
    commands.dispatch(apart, sums.size(), view_of<T>(to), view_of<T>(from), view_of<T>(sums), job);
  }
}

/// Sums each tile, and then scans: no group waits for another, and floats add up in a fixed order.
void scan_portably(hal::Commands& commands, const Region& to, const Region& from, bool inclusive) {
  const Region sums = from.size() > sum_tile ? tile_sums(commands, from) : temporary(commands, from.format, 1, 1);
  const bool many = sums.size() > most_unscanned_tiles;
  if (many) scan_portably(commands, sums, sums, false);
  const kernels::Scan job{
      .count = narrow(from.size()), .inclusive = inclusive ? 1U : 0U, .sums_scanned = many ? 1U : 0U};
  if (from.format.type == Type::float32) {
    dispatch_scan<float>(commands, kernels::scan_float, kernels::scan_float_in_place, to, from, sums, job);
  } else {
    dispatch_scan<std::uint32_t>(commands, kernels::scan_uint, kernels::scan_uint_in_place, to, from, sums, job);
  }
}

bool scan_by_override(hal::Commands& commands, const Region& to, const Region& from, bool inclusive) {
  using hal::detail::Access;
  // A faster scan of floats would add them in an order that changes from run to run.
  if (from.format.type == Type::float32 || from.size() <= sum_tile) return false;
  const hal::backend::ScanOverride description{.count = narrow(from.size()),
                                               .inclusive = inclusive ? 1U : 0U,
                                               .workspace_bytes = narrow(from.size() / 256 * 4 + 2048)};
  const std::array<hal::detail::OverrideView, 3> views{{
      {same_elements(to, from) ? hal::ByteView{} : from.bytes(), Access::read},
      {to.bytes(), Access::read_write},
      {commands.scratch<std::byte>(description.workspace_bytes, "scan workspace"), Access::read_write},
  }};
  return hal::detail::Internals::try_override(commands, description.operation,
                                              std::as_bytes(std::span(&description, 1)), views);
}

/// A smaller input is still in the cache when it is read again. In place, a tile that is waited for in vain may already
/// be overwritten.
bool suits_one_pass(const hal::DeviceInfo& info, const Region& to, const Region& from) {
  const bool in_vectors = from.size() % 4 == 0 && from.bytes().offset % 16 == 0 && to.bytes().offset % 16 == 0;
  return info.is_gpu() && in_vectors && from.format.type != Type::float32 && !same_elements(to, from) &&
         from.size() > (1U << 22);
}

}  // namespace

void scan_in_one_pass(hal::Commands& commands, const Region& to, const Region& from, bool inclusive,
                      std::uint32_t patience) {
  constexpr std::uint64_t tile_words = 4096;  // This and the next are as in scan.kernel.
  constexpr std::uint64_t block_tiles = 32;
  const std::uint64_t tiles = divide_up(from.size(), tile_words);
  const auto board =
      commands.scratch<std::uint32_t>(2 * (1 + (block_tiles + 2) * divide_up(tiles, block_tiles)), "scan board");
  commands.fill(board);
  commands.dispatch(kernels::scan_uint_once, tiles, view_of<uint4>(to), view_of<std::uint32_t>(from),
                    view_of<uint4>(from), board,
                    kernels::Scan{.count = narrow(from.size()), .inclusive = inclusive ? 1U : 0U}, patience);
}

void scan(hal::Commands& commands, const Region& to, const Region& from, bool inclusive) {
  single_run("scan", commands, to);
  single_run("scan", commands, from);
  check_same_size("scan", to, from);
  const Region target = to.flat();
  const Region source = from.flat();
  if (!same_elements(target, source)) check_apart("scan", to, from);
  if (from.size() == 0 || scan_by_override(commands, target, source, inclusive)) return;

  if (suits_one_pass(commands.device().info(), target, source))
    scan_in_one_pass(commands, target, source, inclusive);
  else
    scan_portably(commands, target, source, inclusive);
}

void compact(hal::Commands& commands, const Region& to, const Region& count, const Region& from,
             const NodePointer& keep) {
  using Words = hal::View<std::uint32_t>;
  const Words target{single_run("compact", commands, to)};
  const Words counter{single_run("compact", commands, count)};
  const Words source{single_run("compact", commands, from)};
  if (count.size() != 1)
    fail(ErrorCode::invalid_argument, "compact: the count needs one element, not {}", describe(count));
  check_apart("compact", to, from);
  check_apart("compact", count, from);
  check_apart("compact", count, to);

  const Region kept = temporary(commands, format_of<std::uint32_t>(), from.rows, from.columns, from.matrix);
  assign(commands, {{kept, convert_node(Type::uint32, keep)}});
  if (from.size() == 0) return commands.fill(counter);
  scan(commands, kept, kept, true);
  commands.dispatch(kernels::compact_words, from.size(), target, counter, source, view_of<std::uint32_t>(kept),
                    from.format.size / 4, narrow(to.size()));
}

}  // namespace gimbal::compute::detail
