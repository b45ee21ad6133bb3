#pragma once

#include <gimbal/render/model.hpp>

namespace gimbal::render::detail {

/// Throws unless every index in the model points at something.
void check_model(const Model& model);

/// A matrix as a pose and a scale, which hold all of it unless it is sheared.
struct Decomposed {
  Pose pose;
  Vec3 scale;
  bool sheared = false;
};
/// A reflection comes out as a negative x scale.
Decomposed decompose(const Mat4& matrix);

/// The morphs of a mesh, if it has any.
std::span<const Model::Morph> morphs_of(const Model& model, std::uint32_t mesh);
/// Sets the vertices of a mesh with its morphs at these weights. The normals are not of unit length.
void apply_morphs(const Model& model, std::uint32_t mesh, std::span<const float> weights, std::vector<Vec3>& positions,
                  std::vector<Vec3>& normals);

/// From each node's space to the model's, at rest.
std::vector<Mat4> rest_matrices(const Model& model);

}  // namespace gimbal::render::detail
