#pragma once

#include <gimbal/compute/array.hpp>

namespace gimbal::ml::detail {

/// Deals out the places of shuffled samples on a device, and keeps each batch's mean loss. Each epoch is shuffled anew,
/// and leaves out the samples that do not fill a batch.
class Batches {
public:
  enum class Losses : std::uint8_t { kept, unused };

  Batches(const hal::Device& device, std::uint64_t samples, std::uint64_t rows, std::uint64_t seed,
          Losses kept = Losses::kept);

  /// Records the note of this batch's loss, from `row_losses`, and the choice of the next batch.
  void advance(hal::Commands& commands) const { choose(commands, true); }
  /// Goes to the batch that follows that many.
  void seek(std::uint64_t done) const;
  std::uint32_t in_epoch() const { return static_cast<std::uint32_t>(losses.size()); }

  compute::Array<std::uint32_t> indices;
  compute::Array<float> row_losses;
  compute::Array<float> losses;  ///< One for each batch of an epoch.

private:
  void choose(hal::Commands& commands, bool after_step) const;

  std::uint32_t samples_;
  std::uint64_t seed_;
  compute::Array<uint2> cursor_;  // The next batch, and its epoch, once for each group of the kernel.
};

}  // namespace gimbal::ml::detail
