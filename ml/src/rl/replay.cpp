#include <gimbal/compute/primitives.hpp>
#include <gimbal/ml/replay.hpp>
#include <gimbal/support/fail.hpp>

#include <limits>

#include "replay.kernel.hpp"

namespace gimbal::rl {
namespace {

constexpr std::uint64_t most_replay_rows = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint64_t largest_sample = 1U << 18;  // Keeps a lane's loop within every device's limit.

compute::Matrix<float> replay_rows(const hal::Device& device, std::uint64_t capacity, std::uint32_t columns) {
  if (capacity == 0 || capacity > most_replay_rows || columns == 0) {
    fail(ErrorCode::invalid_argument, "a replay buffer holds from 1 to {} rows of at least 1 column, not {} of {}",
         most_replay_rows, capacity, columns);
  }
  return {device, capacity, columns, "replay buffer"};
}

}  // namespace

ReplayBuffer::ReplayBuffer(const hal::Device& device, std::uint64_t capacity, std::uint32_t columns, std::uint64_t seed)
    : rows_(replay_rows(device, capacity, columns)), random_(device, seed) {}

void ReplayBuffer::extend(std::uint64_t count, const std::function<void(const ml::Floats&, std::uint64_t)>& store) {
  for (std::uint64_t done = 0; done < count;) {
    const bool full = size() == capacity();
    const std::uint64_t first = full ? held_.get().x : size();
    const std::uint64_t run = std::min(count - done, capacity() - first);
    store(rows_.slice_rows(first, run), done);
    done += run;

    const auto end = static_cast<std::uint32_t>(first + run);
    held_.set(full ? uint2{end == size() ? 0 : end, held_.get().y} : uint2{0, end});
  }
}

void ReplayBuffer::append(std::span<const float> rows) {
  const std::uint64_t columns = rows_.columns();
  if (rows.size() % columns != 0)
    fail(ErrorCode::invalid_argument, "the replay buffer takes whole rows of {} floats, not {}", columns, rows.size());
  extend(rows.size() / columns, [&](const ml::Floats& place, std::uint64_t first) {
    place.write(rows.subspan(first * columns, place.size()));
  });
}

void ReplayBuffer::append_from_device(const ml::Floats& rows) {
  if (rows.columns() != columns())
    fail(ErrorCode::invalid_argument, "the replay buffer takes rows of {} floats, not {}", columns(), rows.columns());
  extend(rows.rows(), [&](const ml::Floats& place, std::uint64_t first) {
    hal::Commands commands = rows_.device().record();
    compute::assign(commands, place, rows.slice_rows(first, place.rows()));
    rows_.device().submit(commands);
  });
}

std::vector<float> ReplayBuffer::read(std::uint64_t first, std::uint64_t count) const {
  if (first > size() || count > size() - first)
    fail(ErrorCode::out_of_range, "cannot read {} rows from row {}: the replay buffer has {}", count, first, size());
  const std::uint64_t start = (held_.get().x + first) % capacity();
  const std::uint64_t before_wrap = std::min(count, capacity() - start);
  std::vector<float> values = rows_.slice_rows(start, before_wrap).read();
  const std::vector<float> wrapped = rows_.slice_rows(0, count - before_wrap).read();
  values.insert(values.end(), wrapped.begin(), wrapped.end());
  return values;
}

void ReplayBuffer::sample(hal::Commands& commands, const ml::Floats& batch, float recency) const {
  if (batch.columns() != rows_.columns() || batch.rows() > largest_sample) {
    fail(ErrorCode::invalid_argument, "a sample of this replay buffer has up to {} rows of {}, not {} of {}",
         largest_sample, rows_.columns(), batch.rows(), batch.columns());
  }
  const auto indices = commands.scratch<std::uint32_t>(batch.rows(), "sampled rows");
  commands.dispatch(replay_kernels::choose_rows, 1, indices, random_.state(), static_cast<std::uint32_t>(batch.rows()),
                    held_, recency);
  compute::gather(commands, batch, rows_, indices);
}

}  // namespace gimbal::rl
