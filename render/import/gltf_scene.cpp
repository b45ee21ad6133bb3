// The nodes of a glTF file, and what they carry.
#include <numbers>

#include "gltf_file.hpp"
#include "hierarchy.hpp"

namespace gimbal::render::detail {
namespace {

Model::Node node_of(const tinygltf::Node& source, std::size_t index, std::uint32_t parent, Draft& draft) {
  const auto at = floats_or<3>(source.translation, {}, "node's translation");
  const auto turn = floats_or<4>(source.rotation, {0, 0, 0, 1}, "node's rotation");
  const auto scale = floats_or<3>(source.scale, {1, 1, 1}, "node's scale");
  Model::Node node{source.name.empty() ? fmt::format("nodes[{}]", index) : source.name,
                   parent,
                   {{at[0], at[1], at[2]}, mix(Quat{turn[0], turn[1], turn[2], turn[3]}, {}, 0)},
                   {scale[0], scale[1], scale[2]}};
  if (source.matrix.empty()) return node;

  const Decomposed local = decompose({floats_or<16>(source.matrix, {}, "node's matrix")});
  if (local.sheared) draft.warn(fmt::format("the shear of node '{}' is left out", node.name));
  node.pose = local.pose;
  node.scale = local.scale;
  return node;
}

/// glTF's candelas and lux make a white surface as bright as their number over pi.
Light light_of(const tinygltf::Light& source) {
  require(source.type == "point" || source.type == "spot" || source.type == "directional",
          "a light has the unknown type '{}'", source.type);
  const auto color = floats_or<3>(source.color, {1, 1, 1}, "colour");
  return {.kind = source.type == "point"  ? LightKind::point
                  : source.type == "spot" ? LightKind::spot
                                          : LightKind::distant,
          .direction = {0, 0, -1},
          .color = {color[0], color[1], color[2]},
          .intensity = static_cast<float>(source.intensity / std::numbers::pi),
          .range = static_cast<float>(source.range),
          .inner_angle = static_cast<float>(source.spot.innerConeAngle),
          .outer_angle = static_cast<float>(source.spot.outerConeAngle)};
}

class GltfSceneReader {
public:
  GltfSceneReader(GltfFile& file, Draft& draft)
      : file_(file), gltf_(file.gltf), draft_(draft), model_(draft.model), node_at_(gltf_.nodes.size(), Model::none) {}

  void read() {
    read_gltf_materials(file_, draft_);
    const std::vector<std::size_t> order = add_nodes();
    std::vector<bool> shown = roots_of_scene();
    for (const std::size_t index : order) {
      if (!shown[index]) continue;
      for (const int child : gltf_.nodes[index].children) shown[child] = true;
      furnish(gltf_.nodes[index], node_at_[index]);
    }
    read_gltf_clips(file_, node_at_, draft_);
  }

private:
  /// Level by level, under one root. Returns the file's indices in that order.
  std::vector<std::size_t> add_nodes() {
    constexpr std::size_t no_parent = ~std::size_t{0};
    std::vector<std::size_t> parents(gltf_.nodes.size(), no_parent), order;
    for (std::size_t node = 0; node < parents.size(); ++node)
      for (const int child : gltf_.nodes[node].children) {
        require(item(parents, child, "node") == no_parent, "node {} has more than one parent", child);
        parents[child] = node;
      }
    for (std::size_t node = 0; node < parents.size(); ++node)
      if (parents[node] == no_parent) order.push_back(node);

    const std::uint32_t root = order.size() == 1 ? Model::none : 0;
    if (root == 0) model_.nodes.push_back({"ROOT"});
    for (std::size_t i = 0; i < order.size(); ++i) {
      const std::size_t node = order[i];
      node_at_[node] = static_cast<std::uint32_t>(model_.nodes.size());
      model_.nodes.push_back(
          node_of(gltf_.nodes[node], node, parents[node] == no_parent ? root : node_at_[parents[node]], draft_));
      order.insert(order.end(), gltf_.nodes[node].children.begin(), gltf_.nodes[node].children.end());
    }
    require(order.size() == parents.size(), "its nodes form a loop");
    return order;
  }

  /// A file with no scene shows all of its nodes.
  std::vector<bool> roots_of_scene() const {
    std::vector<bool> shown(gltf_.nodes.size(), gltf_.scenes.empty());
    if (gltf_.scenes.empty()) return shown;
    for (const int node : item(gltf_.scenes, std::max(gltf_.defaultScene, 0), "scene").nodes) {
      item(gltf_.nodes, node, "node");
      shown[node] = true;
    }
    return shown;
  }

  void furnish(const tinygltf::Node& source, std::uint32_t node) {
    if (const std::int64_t index = whole_or(member(member(source.extensions, "KHR_lights_punctual"), "light"), -1);
        index >= 0) {
      const tinygltf::Light& light = item(gltf_.lights, index, "light");
      model_.lamps.push_back({light.name, node, light_of(light)});
    }
    if (source.camera != -1) add_viewpoint(item(gltf_.cameras, source.camera, "camera"), node);
    if (source.mesh == -1) return;

    const tinygltf::Mesh& mesh = item(gltf_.meshes, source.mesh, "mesh");
    for (const double weight : source.weights.empty() ? mesh.weights : source.weights)
      model_.nodes[node].weights.push_back(floats_or<1>({weight}, {}, "morph's weight")[0]);
    for (const std::uint32_t carrier : instances_of(source, node))
      for (Model::Part part : parts_of(source.mesh)) {
        file_.spend(16);
        part.node = carrier;
        if (source.skin != -1) add_joints(item(gltf_.skins, source.skin, "skin"), part);
        model_.parts.push_back(std::move(part));
      }
  }

  void add_viewpoint(const tinygltf::Camera& camera, std::uint32_t node) {
    if (camera.type != "perspective")
      return draft_.warn(fmt::format("the orthographic camera '{}' is left out", camera.name));
    const auto fov = static_cast<float>(camera.perspective.yfov);
    const auto near_plane = static_cast<float>(camera.perspective.znear);
    if (fov > 0 && fov < 3.14F && std::isnormal(near_plane) && near_plane > 0)
      model_.viewpoints.push_back({camera.name, node, fov, near_plane});
    else
      draft_.warn(fmt::format("the camera '{}' is left out: its yfov or znear is out of range", camera.name));
  }

  /// A node for each instance, or else the node itself.
  std::vector<std::uint32_t> instances_of(const tinygltf::Node& source, std::uint32_t node) {
    const tinygltf::Value& attributes = member(member(source.extensions, "EXT_mesh_gpu_instancing"), "attributes");
    std::optional<std::size_t> count;
    const auto attribute = [&](const char* name, std::size_t width) -> const Elements* {
      if (!attributes.Has(name)) return nullptr;
      const Elements& found = file_.elements(whole_or(member(attributes, name), -1), width);
      require(count.value_or(found.count) == found.count, "the attributes of a node's instances differ in length");
      count = found.count;
      return &found;
    };
    const Elements* const places = attribute("TRANSLATION", 3);
    const Elements* const turns = attribute("ROTATION", 4);
    const Elements* const scales = attribute("SCALE", 3);
    if (attributes.Has("_COLOR_0")) draft_.warn("the colours of instances are left out");
    if (!count) return {node};

    std::vector<std::uint32_t> nodes;
    file_.spend(std::uint64_t{*count} * (32 + model_.nodes[node].weights.size()));
    for (std::size_t i = 0; i < *count; ++i) {
      nodes.push_back(static_cast<std::uint32_t>(model_.nodes.size()));
      model_.nodes.push_back({.parent = node,
                              .pose = {places ? places->vec3(i) : Vec3{}, turns ? mix(turns->quat(i), {}, 0) : Quat{}},
                              .scale = scales ? scales->vec3(i) : Vec3{1, 1, 1},
                              .weights = model_.nodes[node].weights});
    }
    return nodes;
  }

  /// Read when a node first shows the mesh.
  const std::vector<Model::Part>& parts_of(int index) {
    const auto [known, fresh] = parts_.try_emplace(index);
    if (!fresh) return known->second;

    for (const tinygltf::Primitive& primitive : gltf_.meshes[index].primitives) {
      const std::uint32_t mesh = read_gltf_mesh(file_, gltf_.meshes[index], primitive, draft_);
      if (mesh == Model::none) continue;
      if (primitive.material != -1) item(gltf_.materials, primitive.material, "material");
      known->second.push_back({mesh, primitive.material == -1 ? draft_.stand_in(model_.meshes[mesh])
                                                              : static_cast<std::uint32_t>(primitive.material)});
    }
    return known->second;
  }

  void add_joints(const tinygltf::Skin& skin, Model::Part& part) {
    if (model_.meshes[part.mesh].skin.empty()) return;
    const Elements* const binds =
        skin.inverseBindMatrices == -1 ? nullptr : &file_.elements(skin.inverseBindMatrices, 16);
    require(!skin.joints.empty() && (binds == nullptr || binds->count >= skin.joints.size()),
            "the skin '{}' has no joints, or too few matrices for them", skin.name);
    file_.spend(16 * std::uint64_t{skin.joints.size()});

    for (std::size_t i = 0; i < skin.joints.size(); ++i) {
      Model::Joint& joint = part.joints.emplace_back(Model::Joint{item(node_at_, skin.joints[i], "node")});
      for (std::size_t k = 0; k < 16 && binds != nullptr; ++k) joint.inverse_bind.m[k] = binds->real(i, k);
      require(is_finite(joint.inverse_bind * Vec3{1, 1, 1}), "a matrix of the skin '{}' is not finite", skin.name);
    }
  }

  GltfFile& file_;
  const tinygltf::Model& gltf_;
  Draft& draft_;
  Model& model_;
  std::vector<std::uint32_t> node_at_;
  std::map<int, std::vector<Model::Part>> parts_;
};

}  // namespace

bool read_gltf(std::string_view file, Draft& draft) {
  const std::unique_ptr<GltfFile> opened = GltfFile::open(file, draft);
  if (opened) GltfSceneReader(*opened, draft).read();
  return opened != nullptr;
}

}  // namespace gimbal::render::detail
