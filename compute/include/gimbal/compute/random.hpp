#pragma once

#include <gimbal/compute/array.hpp>

namespace gimbal::compute {

/// The first argument of the functions in <gimbal/compute/random.kernel>: the seed, and the number of the draw.
constexpr uint4 random_state(std::uint64_t seed, std::uint64_t draw) {
  return {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32), static_cast<std::uint32_t>(draw),
          static_cast<std::uint32_t>(draw >> 32)};
}

/// Counter-based random numbers (Philox 4x32-10). Each call below records one draw, which fills `to` and then counts up
/// on the device, so every replay gives new numbers. A number depends only on the seed, the draw and its place in `to`.
/// Bounds and moments may be hal::Values.
class Random {
public:
  /// `draw` is how many draws of this seed to pass over, for going on from a saved run.
  Random(const hal::Device& device, std::uint64_t seed, std::uint64_t draw = 0);

  /// The same on every back end.
  template <detail::Of<std::uint32_t> To> void bits(hal::Commands& commands, const To& to) const {
    draw_integers(commands, detail::region_of(commands, to), 0U, true);
  }
  /// From 0 up to but not including `bound`, or 0 if that is 0. The same on every back end.
  template <detail::Of<std::uint32_t> To>
  void integers(hal::Commands& commands, const To& to, const hal::Argument<std::uint32_t>& bound) const {
    draw_integers(commands, detail::region_of(commands, to), bound, false);
  }
  /// `low + (high - low) * u`, where u is a multiple of 2^-24 below 1.
  template <detail::Of<float> To>
  void uniform(hal::Commands& commands, const To& to, const hal::Argument<float>& low = 0.0F,
               const hal::Argument<float>& high = 1.0F) const {
    draw_floats(commands, detail::region_of(commands, to), low, high, false);
  }
  /// Fills `to` from a normal distribution.
  template <detail::Of<float> To>
  void normal(hal::Commands& commands, const To& to, const hal::Argument<float>& mean = 0.0F,
              const hal::Argument<float>& deviation = 1.0F) const {
    draw_floats(commands, detail::region_of(commands, to), mean, deviation, true);
  }
  /// The numbers from 0 up to the size of `to`, shuffled. The same on every back end.
  template <detail::Of<std::uint32_t> To> void permutation(hal::Commands& commands, const To& to) const {
    draw_permutation(commands, detail::region_of(commands, to));
  }
  /// The rows of `from`, or the elements of an array, in a random order. The two must not overlap.
  template <class To, detail::Of<detail::ElementOf<To>> From>
  void shuffle(hal::Commands& commands, const To& to, const From& from) const {
    draw_rows(commands, detail::region_of(commands, to), detail::region_of(commands, from));
  }

  /// One `random_state`, for a kernel of your own. Record `advance` after that kernel.
  hal::View<uint4> state() const { return state_; }
  /// Moves on to the next draw.
  void advance(hal::Commands& commands) const;
  /// The number of the next draw, for a checkpoint. Waits for the device.
  std::uint64_t draws() const;
  /// Starts again from there. Recordings stay valid.
  void reset(std::uint64_t seed, std::uint64_t draw = 0) const;

private:
  void draw_integers(hal::Commands& commands, const detail::Region& to, const hal::Argument<std::uint32_t>& bound,
                     bool raw) const;
  void draw_floats(hal::Commands& commands, const detail::Region& to, const hal::Argument<float>& first,
                   const hal::Argument<float>& second, bool normal) const;
  void draw_permutation(hal::Commands& commands, const detail::Region& to) const;
  void draw_rows(hal::Commands& commands, const detail::Region& to, const detail::Region& from) const;

  Array<uint4> state_;
};

}  // namespace gimbal::compute
