#pragma once

#include <gimbal/ml/loss.hpp>

namespace gimbal::ml {

/// For a loss that is not finite. Throws ErrorCode::not_finite if it is `cross_entropy` and a target is no class.
void blame_targets(const Loss& loss, const Floats& targets, std::uint64_t classes);

}  // namespace gimbal::ml
