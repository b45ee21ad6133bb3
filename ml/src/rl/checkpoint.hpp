#pragma once

#include <gimbal/ml/replay.hpp>

#include "tensor_stream.hpp"

namespace gimbal::rl::detail {

/// Starts every key that a checkpoint's metadata has beyond a policy's.
inline const std::string key_prefix = "gimbal.rl.";
/// The rows of the replay buffer from the oldest on. They are streamed, as they may outgrow the host's memory.
inline const std::string replay_tensor = "replay.rows";

/// Throws if the file is something else, such as a policy alone.
void require_checkpoint(const ml::TensorFile& file);
/// `replay` may be null.
void write_checkpoint(const ml::TensorFile& file, const std::string& path, const ReplayBuffer* replay);
/// Fills an empty buffer with the file's rows, if it has any.
void read_replay(ml::TensorReader& reader, const std::string& path, ReplayBuffer& replay);

}  // namespace gimbal::rl::detail
