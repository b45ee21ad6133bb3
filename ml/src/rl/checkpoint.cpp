#include "checkpoint.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::rl::detail {
namespace {

/// About 16 MiB of them.
std::uint64_t rows_in_a_part(const ReplayBuffer& replay) { return (1U << 22) / replay.columns() + 1; }

}  // namespace

void require_checkpoint(const ml::TensorFile& file) {
  if (!file.metadata.contains(key_prefix + "algo"))
    fail(ErrorCode::bad_file, "{}: it is no checkpoint of reinforcement learning; --save makes one", file.path);
}

void write_checkpoint(const ml::TensorFile& file, const std::string& path, const ReplayBuffer* replay) {
  if (replay == nullptr) return file.write(path);
  std::uint64_t done = 0;
  const ml::StreamedTensor rows{replay_tensor, {replay->size(), replay->columns()}, [&] {
                                  const std::uint64_t count = std::min(rows_in_a_part(*replay), replay->size() - done);
                                  return replay->read(std::exchange(done, done + count), count);
                                }};
  ml::write_tensors(file, path, &rows);
}

void read_replay(ml::TensorReader& reader, const std::string& path, ReplayBuffer& replay) {
  const ml::Shape* shape = reader.shape(replay_tensor);
  if (shape == nullptr) return;
  if (shape->size() != 2 || shape->front() > replay.capacity() || shape->back() != replay.columns()) {
    fail(ErrorCode::bad_file, "{}: its replay buffer has shape {}, but this run's holds {} rows of {}", path,
         ml::shape_text(*shape), replay.capacity(), replay.columns());
  }

  std::vector<float> part;
  while (replay.size() < shape->front()) {
    part.resize(std::min(rows_in_a_part(replay), shape->front() - replay.size()) * replay.columns());
    reader.read(replay_tensor, replay.size() * replay.columns(), part);
    replay.append(part);
  }
}

}  // namespace gimbal::rl::detail
