#pragma once

#include <gimbal/render/model.hpp>

namespace gimbal::render::detail {

/// What clips can change of a node.
struct NodeStance {
  Pose pose;
  Vec3 scale;
  std::vector<float> weights;
};

/// Of every node of a model.
using Stance = std::vector<NodeStance>;

void take_rest(const Model& model, Stance& stance);
/// At rest, but for what the clip moves.
void take_clip(const Model& model, const ClipShare& share, Stance& stance);
/// Goes `share` of the way to the other.
void move_towards(Stance& stance, const Stance& other, float share);

}  // namespace gimbal::render::detail
