#pragma once

#include <gimbal/ml/trainer.hpp>

namespace gimbal::ml {

/// Records `to = from`, as floats, shifted and flipped by the draw at `random`. `from` lies in one piece.
void prepare_images(hal::Commands& commands, const Floats& to, const Dataset& from, const Augmentation& augmentation,
                    hal::View<uint4> random);

}  // namespace gimbal::ml
