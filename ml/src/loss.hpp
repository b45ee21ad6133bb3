#pragma once

#include <gimbal/ml/loss.hpp>

namespace gimbal::ml {

/// Records a pass there and back through a loss, with `between` once the losses are known. A small last layer goes
/// into the kernel of `cross_entropy`.
void record_passes(hal::Commands& commands, const Pass& pass, const Loss& loss, const Floats& targets,
                   const compute::ArrayView<float>& losses, const std::function<void()>& between);

/// For a loss that is not finite. Throws ErrorCode::not_finite if it is `cross_entropy` and a target is no class.
void blame_targets(const Loss& loss, const Floats& targets, std::uint64_t classes);

}  // namespace gimbal::ml
