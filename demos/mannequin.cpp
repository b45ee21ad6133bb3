#include "mannequin.hpp"

#include <numeric>

namespace gimbal::demos {
namespace {

float from_capsule(Vec3 point, Vec3 from, Vec3 to, float radius) {
  const float t = std::clamp(dot(point - from, to - from) / dot(to - from, to - from), 0.F, 1.F);
  return length(point - mix(from, to, t)) - radius;
}

float melt(float a, float b, float width = 0.05F) {
  const float overlap = std::max(width - std::abs(a - b), 0.F) / width;
  return std::min(a, b) - overlap * overlap * width / 4;
}

/// The signed distance from a bone's flesh: its capsule, with shoulders, a neck, a hand or a foot.
float from_flesh(Vec3 point, int index) {
  const Bone& bone = bones[index];
  const float own = from_capsule(point, bone.from, bone.to, bone.radius);
  switch (index) {
    case chest:
      return melt(own + 0.015F, from_capsule(point, {-0.1F, 1.37F, 0}, {0.1F, 1.37F, 0}, 0.11F), 0.08F);
    case head:
      return melt(own, from_capsule(point, {0, 1.5F, 0}, bone.from, 0.045F), 0.02F);
    case left_shin:
    case right_shin:
      return melt(own + 0.025F * (0.45F - point.y),
                  from_capsule(point, bone.to - Vec3{0, 0.02F, 0}, bone.to + Vec3{0, -0.025F, 0.13F}, 0.047F));
    case left_forearm:
    case right_forearm:
      return melt(own + 0.008F, length(point - bone.to) - 0.056F, 0.02F);
    default:
      return own;
  }
}

// Each bone melts into its parent alone, so the legs stay apart.
float from_skin(Vec3 point) {
  std::array<float, bone_count> flesh;
  float nearest = flesh[pelvis] = from_flesh(point, pelvis);
  for (int i = chest; i < bone_count; ++i)
    nearest = std::min(nearest, melt(flesh[i] = from_flesh(point, i), flesh[bones[i].parent]));
  return nearest;
}

Vec3 skin_normal(Vec3 point) {
  const auto slope = [&](Vec3 step) { return from_skin(point + step * 0.008F) - from_skin(point - step * 0.008F); };
  return normalize({slope({1, 0, 0}), slope({0, 1, 0}), slope({0, 0, 1})});
}

render::JointWeights weights_at(Vec3 point) {
  std::array<std::uint16_t, bone_count> order;
  std::iota(order.begin(), order.end(), std::uint16_t{0});
  std::ranges::stable_sort(order, {}, [&](int bone) { return from_flesh(point, bone); });
  render::JointWeights skin;
  float sum = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    const bool related = i == 0 || bones[order[i]].parent == order[0] || bones[order[0]].parent == order[i];
    skin.joints[i] = order[i];
    sum += skin.weights[i] = related ? std::exp(-from_flesh(point, order[i]) / 0.022F) : 0;
  }
  for (float& weight : skin.weights) weight /= sum;
  return skin;
}

// A surface net: one vertex in each cell of a grid that the skin crosses, and one quad round each edge that it cuts.
render::Mesh skin_mesh() {
  constexpr float cell = 0.03F;
  constexpr std::array<int, 3> stride{1, 62, 62 * 66};
  constexpr int points = stride[2] * 16;
  const auto at = [&](int i) {
    const std::array<int, 3> index{i % stride[1], i % stride[2] / stride[1], i / stride[2]};
    return Vec3{index[0] - 30.5F, index[1] - 2.5F, index[2] - 7.F} * cell;
  };
  std::vector<bool> inside(points);
  for (int i = 0; i < points; ++i) inside[i] = from_skin(at(i)) < 0;

  render::Mesh mesh;
  std::vector<std::uint32_t> vertex_of(points, render::Model::none);
  const auto vertex = [&](int i) {
    if (vertex_of[i] != render::Model::none) return vertex_of[i];
    Vec3 point = at(i) + Vec3{cell, cell, cell} / 2;
    for (int step = 0; step < 2; ++step) point -= skin_normal(point) * from_skin(point);
    mesh.positions.push_back(point);
    mesh.normals.push_back(skin_normal(point));
    mesh.skin.push_back(weights_at(point));
    const bool dark =
        point.y < 0.13F || std::abs(point.x) > 0.72F || std::abs(point.y - 1.05F) < 0.03F;  // Boots, gloves, belt.
    mesh.colors.push_back(dark ? rgb(0x4a4f58) : Color{});
    return vertex_of[i] = static_cast<std::uint32_t>(mesh.positions.size() - 1);
  };
  for (int i = stride[2] + stride[1] + 1; i < points - stride[2]; ++i)
    for (int axis = 0; axis < 3; ++axis) {
      if (inside[i] == inside[i + stride[axis]]) continue;
      const int u = stride[(axis + (inside[i] ? 1 : 2)) % 3];
      const int v = stride[(axis + (inside[i] ? 2 : 1)) % 3];
      for (const int corner : {i - u - v, i - v, i, i - u - v, i, i - u}) mesh.indices.push_back(vertex(corner));
    }
  return mesh;
}

}  // namespace

render::Model mannequin() {
  render::Model model{.meshes = {skin_mesh()}, .parts = {{.material = 0}}, .materials = {{{.roughness = 0.45F}}}};
  for (std::uint32_t i = 0; i < bone_count; ++i) {
    model.nodes.push_back({.pose = {bones[i].center()}});
    model.parts[0].joints.push_back({i, to_matrix({-bones[i].center()})});
  }

  // A visor shows which way it faces.
  model.nodes.push_back({.parent = head, .pose = {{0, 0.01F, 0.06F}}, .scale = {0.088F, 0.05F, 0.065F}});
  model.meshes.push_back(render::sphere_mesh(1, 16));
  model.materials.push_back({{.color = rgb(0x20262e), .roughness = 0.12F}});
  model.parts.push_back({.mesh = 1, .material = 1, .node = bone_count});
  return model;
}

void pose_mannequin(render::Actor& actor, const std::array<Pose, bone_count>& poses) {
  std::array<std::uint32_t, bone_count> nodes;
  std::iota(nodes.begin(), nodes.end(), 0U);
  actor.set_node_poses(nodes, poses);
}

}  // namespace gimbal::demos
