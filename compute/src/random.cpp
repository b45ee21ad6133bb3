#include "draws.kernel.hpp"
#include "storage.hpp"

#include <gimbal/compute/primitives.hpp>
#include <gimbal/compute/random.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <limits>

namespace gimbal::compute {
namespace detail {
namespace {

/// Calls `fill(part, place of its first element)` for each piece of `to`, and ends the draw.
template <class Fill>
void draw(hal::Commands& commands, const Random& random, const Region& state, const Region& to, const Fill& fill) {
  check_device("Random", commands, state);
  check_device("Random", commands, to);
  const Region dense = to.dense() ? to : temporary(commands, to.format, to.rows, to.columns);
  const Region flat = dense.flat();
  for (const Tile& tile : tiles_of({&flat, 1})) fill(block(flat, tile), tile.column);
  if (!to.dense()) copy(commands, to, dense);
  random.advance(commands);
}

template <class T, class Kernel, class... Arguments>
void draw_blocks(hal::Commands& commands, const Random& random, const Region& state, const Region& to,
                 const Kernel& kernel, const Arguments&... arguments) {
  draw(commands, random, state, to, [&](const Region& part, std::uint64_t first) {
    const kernels::Blocks blocks{narrow(first / 4), narrow(first / 4 >> 32), narrow(first % 4), narrow(part.size())};
    commands.dispatch(kernel, divide_up(blocks.skip + part.size(), 4), view_of<T>(part), random.state(), blocks,
                      arguments...);
  });
}

void check_shuffle_size(const Region& region, std::uint64_t count) {
  if (count > std::numeric_limits<std::uint32_t>::max())
    fail(ErrorCode::limit_exceeded, "Random: 32-bit indices cannot shuffle {}. Use longer rows, or slices",
         describe(region));
}

}  // namespace
}  // namespace detail

Random::Random(const hal::Device& device, std::uint64_t seed, std::uint64_t draw) : state_(device, 1, "random state") {
  reset(seed, draw);
}

void Random::reset(std::uint64_t seed, std::uint64_t draw) const { state_.write(std::array{random_state(seed, draw)}); }

std::uint64_t Random::draws() const {
  const uint4 now = state_.read()[0];
  return std::uint64_t{now.w} << 32 | now.z;
}

void Random::advance(hal::Commands& commands) const { commands.dispatch(detail::kernels::next_draw, 1, state()); }

void Random::draw_integers(hal::Commands& commands, const detail::Region& to, const hal::Argument<std::uint32_t>& bound,
                           bool raw) const {
  if (raw) return detail::draw_blocks<std::uint32_t>(commands, *this, state_.region(), to, detail::kernels::draw_bits);
  detail::draw_blocks<std::uint32_t>(commands, *this, state_.region(), to, detail::kernels::draw_below, bound);
}

void Random::draw_floats(hal::Commands& commands, const detail::Region& to, const hal::Argument<float>& first,
                         const hal::Argument<float>& second, bool normal) const {
  detail::draw_blocks<float>(commands, *this, state_.region(), to,
                             normal ? detail::kernels::draw_normal : detail::kernels::draw_uniform, first, second);
}

void Random::draw_permutation(hal::Commands& commands, const detail::Region& to) const {
  using detail::narrow;
  detail::check_shuffle_size(to, to.size());
  detail::draw(commands, *this, state_.region(), to, [&](const detail::Region& part, std::uint64_t first) {
    commands.dispatch(detail::kernels::draw_shuffled, part.size(), detail::view_of<std::uint32_t>(part), state(),
                      narrow(first), narrow(to.size()));
  });
}

void Random::draw_rows(hal::Commands& commands, const detail::Region& to, const detail::Region& from) const {
  const std::uint64_t rows = from.matrix ? from.rows : from.size();
  detail::check_device("shuffle", commands, to);
  detail::check_device("shuffle", commands, from);
  if ((to.matrix ? to.rows : to.size()) != rows || to.size() != from.size())
    fail(ErrorCode::invalid_argument, "shuffle: {} and {} must be of one shape", describe(to), describe(from));
  detail::check_apart("shuffle", to, from);
  detail::check_shuffle_size(from, rows);

  const detail::Region order = detail::temporary(commands, detail::format_of<std::uint32_t>(), 1, rows, false);
  draw_permutation(commands, order);
  detail::gather(commands, to, from, order);
}

}  // namespace gimbal::compute
