#pragma once

#include <gimbal/ml/network.hpp>

namespace gimbal::rl {

/// A ring of rows on a device, which may span many buffers. It must outlive what it records.
class ReplayBuffer {
public:
  /// Up to 2^32 - 1 rows.
  ReplayBuffer(const hal::Device& device, std::uint64_t capacity, std::uint32_t columns, std::uint64_t seed = 0);
  ReplayBuffer(ReplayBuffer&&) noexcept = default;
  ReplayBuffer& operator=(ReplayBuffer&&) noexcept = default;

  /// Sends whole rows through host-mapped memory, after all earlier submissions. Once full, they replace the oldest.
  void append(std::span<const float> rows);
  /// The same for rows that are on the device already.
  void append_from_device(const ml::Floats& rows);
  /// Records a uniform draw, with replacement, of each row of `batch`. Every submit draws anew from the rows held then,
  /// and gives zeros while there are none.
  void sample(hal::Commands& commands, const ml::Floats& batch) const { sample(commands, batch, 0); }
  /// The same, but each row is drawn from only the newest exp(-recency * u) of them, for a uniform u from 0 to 1, and
  /// at least from the newest 5,000. This is "emphasizing recent experience" (Wang and Ross, 2019), whose recency is 4.
  void sample(hal::Commands& commands, const ml::Floats& batch, float recency) const;

  /// The rows that it holds.
  std::uint64_t size() const { return held_.get().y; }
  /// The most rows. Past that, new ones replace the oldest.
  std::uint64_t capacity() const { return rows_.rows(); }
  /// The floats in a row.
  std::uint64_t columns() const { return rows_.columns(); }
  /// Row 0 is the oldest. Waits for the device.
  std::vector<float> read(std::uint64_t first, std::uint64_t count) const;
  /// Each sample takes one draw.
  const compute::Random& random() const { return random_; }

private:
  /// Calls `store(place, first)` for each run of the ring that takes some of `count` rows, from their `first` on.
  void extend(std::uint64_t count, const std::function<void(const ml::Floats& place, std::uint64_t first)>& store);

  compute::Matrix<float> rows_;
  compute::Random random_;
  hal::Value<uint2> held_;  // Where the oldest row is, and how many there are.
};

}  // namespace gimbal::rl
