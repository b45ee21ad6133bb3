#include "checks.hpp"
#include "geometry.hpp"
#include "hierarchy.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::render {
namespace detail {

void check_model(const Model& model) {
  const auto check = [](std::uint32_t index, std::size_t count, const char* noun, bool optional = false) {
    require(index < count || (optional && index == Model::none), "a model names {} {}, but has only {}", noun, index,
            count);
  };
  for (std::size_t i = 0; i < model.nodes.size(); ++i)
    require(model.nodes[i].parent < i || model.nodes[i].parent == Model::none,
            "node {} of a model does not come after its parent", i);
  for (const Mesh& mesh : model.meshes) check_mesh(mesh);
  for (const Model::Part& part : model.parts) {
    check(part.mesh, model.meshes.size(), "mesh");
    check(part.material, model.materials.size(), "material", true);
    check(part.node, model.nodes.size(), "node");
    for (const Model::Joint& joint : part.joints) check(joint.node, model.nodes.size(), "node");
    if (part.joints.empty()) continue;
    require(!model.meshes[part.mesh].skin.empty(), "a part of a model has joints, but its mesh has no skin");
    for (const JointWeights& vertex : model.meshes[part.mesh].skin)
      for (const std::uint32_t joint : vertex.joints) check(joint, part.joints.size(), "joint");
  }

  for (const Model::TexturedMaterial& s : model.materials)
    for (const std::uint32_t texture :
         {s.color_texture, s.normal_texture, s.metallic_roughness_texture, s.emissive_texture, s.occlusion_texture})
      check(texture, model.textures.size(), "texture", true);
  for (const Model::Clip& clip : model.clips)
    for (const Model::Channel& channel : clip.channels) check(channel.node, model.nodes.size(), "node");

  require(model.morphs.size() <= model.meshes.size(), "a model has morphs for {} meshes, but only {} meshes",
          model.morphs.size(), model.meshes.size());
  for (std::size_t mesh = 0; mesh < model.morphs.size(); ++mesh)
    for (const Model::Morph& morph : model.morphs[mesh])
      for (const Model::Shift& shift : morph.shifts) check(shift.vertex, model.meshes[mesh].positions.size(), "vertex");
  for (const Model::Viewpoint& viewpoint : model.viewpoints) check(viewpoint.node, model.nodes.size(), "node");
  for (const Model::Lamp& lamp : model.lamps) {
    check(lamp.node, model.nodes.size(), "node");
    check_light(lamp.light);
  }
}

Decomposed decompose(const Mat4& matrix) {
  std::array<Vec3, 3> axes{column(matrix, 0), column(matrix, 1), column(matrix, 2)};
  Vec3 scale{length(axes[0]), length(axes[1]), length(axes[2])};
  for (Vec3& axis : axes) axis = normalize(axis);
  if (dot(axes[0], cross(axes[1], axes[2])) < 0) {
    scale.x = -scale.x;
    axes[0] = -axes[0];
  }

  for (std::size_t i = 0; i < 3; ++i)
    if (axes[i] == Vec3{}) axes[i] = cross(axes[(i + 1) % 3], axes[(i + 2) % 3]);
  const float skew =
      std::abs(dot(axes[0], axes[1])) + std::abs(dot(axes[1], axes[2])) + std::abs(dot(axes[2], axes[0]));
  return {{column(matrix, 3), rotation_to(axes[0], axes[1], axes[2])}, scale, skew > 1e-3F};
}

std::span<const Model::Morph> morphs_of(const Model& model, std::uint32_t mesh) {
  return mesh < model.morphs.size() ? model.morphs[mesh] : std::span<const Model::Morph>();
}

void apply_morphs(const Model& model, std::uint32_t mesh, std::span<const float> weights, std::vector<Vec3>& positions,
                  std::vector<Vec3>& normals) {
  positions = model.meshes[mesh].positions;
  normals = model.meshes[mesh].normals;
  const std::span<const Model::Morph> morphs = morphs_of(model, mesh);
  for (std::size_t i = 0; i < std::min(morphs.size(), weights.size()); ++i) {
    if (weights[i] == 0) continue;
    for (const Model::Shift& shift : morphs[i].shifts) {
      positions[shift.vertex] += shift.position * weights[i];
      if (!normals.empty()) normals[shift.vertex] += shift.normal * weights[i];
    }
  }
}

std::vector<Mat4> rest_matrices(const Model& model) {
  std::vector<Mat4> matrices;
  matrices.reserve(model.nodes.size());
  for (const Model::Node& node : model.nodes)
    matrices.push_back((node.parent == Model::none ? Mat4{} : matrices[node.parent]) *
                       to_matrix(node.pose, node.scale));
  return matrices;
}

}  // namespace detail

namespace {

template <class Visit> void visit_points(const Model& model, Visit visit) {
  detail::check_model(model);
  const std::vector<Mat4> nodes = detail::rest_matrices(model);
  std::vector<Mat4> joints;
  std::vector<Vec3> positions, normals;
  for (const Model::Part& part : model.parts) {
    const Mesh& mesh = model.meshes[part.mesh];
    joints.clear();
    detail::apply_morphs(model, part.mesh, model.nodes[part.node].weights, positions, normals);
    for (const Model::Joint& joint : part.joints) joints.push_back(nodes[joint.node] * joint.inverse_bind);
    for (std::size_t i = 0; i < mesh.positions.size(); ++i) {
      Vec3 point = joints.empty() ? nodes[part.node] * positions[i] : Vec3{};
      for (std::size_t k = 0; k < 4 && !joints.empty(); ++k)
        point += joints[mesh.skin[i].joints[k]] * positions[i] * mesh.skin[i].weights[k];
      visit(point);
    }
  }
}

}  // namespace

std::vector<Vec3> Model::points() const {
  std::vector<Vec3> all;
  visit_points(*this, [&](Vec3 point) { all.push_back(point); });
  return all;
}

std::vector<Vec3> Model::corners() const {
  const std::vector<Vec3> all = points();
  std::vector<Vec3> corners;
  std::size_t first = 0;
  for (const Part& part : parts) {
    const Mesh& mesh = meshes[part.mesh];
    const std::size_t count = mesh.indices.empty() ? mesh.positions.size() : mesh.indices.size();
    for (std::size_t i = 0; i < count / 3 * 3 && mesh.topology == Topology::triangles; ++i)
      corners.push_back(all[first + (mesh.indices.empty() ? i : mesh.indices[i])]);
    first += mesh.positions.size();
  }
  return corners;
}

Bounds Model::bounds() const {
  Bounds box;
  visit_points(*this, [&](Vec3 point) { box.add(point); });
  return box;
}

#ifndef GIMBAL_HAS_MODEL_IMPORT
Model load_model(const std::string& path) {
  fail(ErrorCode::unsupported, "cannot read the model '{}': Gimbal was built without Assimp, TinyGLTF or tinyobjloader",
       path);
}
#endif

}  // namespace gimbal::render
