#include "checks.hpp"
#include "hierarchy.hpp"

namespace gimbal::render {

namespace {

Quat key_between(Quat a, Quat b, float t) {
  const float angle = std::acos(std::min(std::abs(a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w), 1.0F));
  if (angle < 1e-2F) return mix(a, b, t);
  // These weights make the turn even, which a straight blend is not between keys that are far apart.
  const float to = std::sin(t * angle);
  return mix(a, b, to / (to + std::sin((1 - t) * angle)));
}

Vec3 key_between(Vec3 a, Vec3 b, float t) { return mix(a, b, t); }

template <class T> void sample_keys(const std::vector<Model::Key<T>>& keys, float time, T& value) {
  if (keys.empty()) return;
  const auto next =
      std::upper_bound(keys.begin(), keys.end(), time, [](float t, const auto& key) { return t < key.time; });
  const auto last = next == keys.begin() ? next : next - 1;
  if (next == last || next == keys.end())
    value = last->value;
  else
    value = key_between(last->value, next->value, (time - last->time) / (next->time - last->time));
}

/// A model's meshes, materials and textures in a scene, for as long as any actor uses them.
class ActorAssets {
public:
  ActorAssets(Scene& in, Model source)
      : scene(in, "the actor's scene has been destroyed or replaced"), model(std::move(source)) {
    detail::check_model(model);
    for (const Model::Texture& texture : model.textures) detail::check_image(texture.image);
    for (const Model::Texture& texture : model.textures)
      textures_.push_back(scene->add_texture(texture.image, texture.options));
    for (const Model::TexturedMaterial& surface : model.materials)
      materials_.push_back(scene->add_material(textured(surface)));
    meshes_.resize(model.meshes.size());
  }
  ActorAssets(const ActorAssets&) = delete;
  ~ActorAssets() {
    if (!scene) return;
    for (const auto& forms : meshes_)
      for (const MeshId id : forms)
        if (id) scene->remove(id);
    for (const MaterialId id : materials_) scene->remove(id);
    for (const TextureId id : textures_) scene->remove(id);
  }

  /// An instance cannot be sheared, but a joint can, so a sheared part gets a form of its mesh with one joint.
  MeshId mesh(std::uint32_t index, bool sheared) {
    MeshId& id = meshes_[index][sheared ? 1 : 0];
    if (id) return id;
    Mesh form = model.meshes[index];
    if (sheared) form.skin.assign(form.positions.size(), {});
    return id = scene->add_mesh(std::move(form));
  }
  MaterialId material(std::uint32_t index) const { return index == Model::none ? MaterialId{} : materials_[index]; }

  const gimbal::detail::Tether<Scene> scene;
  const Model model;

private:
  Material textured(const Model::TexturedMaterial& surface) const {
    const auto id = [&](std::uint32_t index) { return index == Model::none ? TextureId{} : textures_[index]; };
    Material material = surface.material;
    material.color_texture = id(surface.color_texture);
    material.normal_texture = id(surface.normal_texture);
    material.metallic_roughness_texture = id(surface.metallic_roughness_texture);
    material.emissive_texture = id(surface.emissive_texture);
    material.occlusion_texture = id(surface.occlusion_texture);
    return material;
  }

  std::vector<TextureId> textures_;
  std::vector<MaterialId> materials_;
  std::vector<std::array<MeshId, 2>> meshes_;
};

struct NodeStance {
  Pose pose;
  Vec3 scale;
  std::optional<Pose> pinned;  ///< In the world.
};

/// All that a copy of an actor takes from it.
struct ActorStance {
  Pose pose;
  float scale = 1;
  Color color;
  std::vector<NodeStance> nodes;
};

}  // namespace

struct Actor::Impl {
  Impl(std::shared_ptr<ActorAssets> shared, ActorStance start)
      : assets(std::move(shared)),
        stance(std::move(start)),
        world(stance.nodes.size()),
        instances(assets->model.parts.size()) {}
  Impl(const Impl&) = delete;
  ~Impl() {
    for (const InstanceId id : instances)
      if (id && assets->scene) assets->scene->remove(id);
  }

  void rest() {
    for (std::size_t i = 0; i < stance.nodes.size(); ++i)
      stance.nodes[i] = {assets->model.nodes[i].pose, assets->model.nodes[i].scale};
  }

  void check_node(std::uint32_t node) const {
    detail::require(node < world.size(), "there is no node {} in a model of {}", node, world.size());
  }

  void show() {
    const Model& model = assets->model;
    const Mat4 root = to_matrix(stance.pose, Vec3{1, 1, 1} * stance.scale);
    for (std::size_t i = 0; i < world.size(); ++i) {
      const NodeStance& node = stance.nodes[i];
      const std::uint32_t parent = model.nodes[i].parent;
      world[i] = (parent == Model::none ? root : world[parent]) * to_matrix(node.pose, node.scale);
      if (node.pinned) world[i] = to_matrix(*node.pinned, detail::decompose(world[i]).scale);
    }
    for (std::size_t i = 0; i < instances.size(); ++i) show_part(model.parts[i], instances[i]);
  }

  void show_part(const Model::Part& part, InstanceId& id) {
    joints.clear();
    for (const Model::Joint& joint : part.joints) joints.push_back(world[joint.node] * joint.inverse_bind);
    const detail::Decomposed place = detail::decompose(joints.empty() ? world[part.node] : joints.front());
    const bool sheared = joints.empty() && place.sheared && !assets->model.meshes[part.mesh].positions.empty();
    if (sheared) joints.push_back(world[part.node]);

    Instance instance{assets->mesh(part.mesh, sheared), assets->material(part.material), place.pose, place.scale,
                      stance.color};
    if (!joints.empty()) {
      // The instance follows the first joint, which keeps its bounds tight wherever a ragdoll flies.
      instance.scale = {place.scale.x < 0 ? -1.0F : 1.0F, 1, 1};
      const Mat4 to_instance = to_matrix({}, instance.scale) * to_matrix(inverse(instance.pose));
      for (Mat4& joint : joints) joint = to_instance * joint;
    }

    if (id)
      assets->scene->set(id, instance);
    else
      id = assets->scene->add(instance);
    if (!joints.empty()) assets->scene->set_joints(id, joints);
  }

  std::shared_ptr<ActorAssets> assets;
  ActorStance stance;
  std::vector<Mat4> world;
  std::vector<InstanceId> instances;
  std::vector<Mat4> joints;
};

Actor::Actor(Scene& scene, Model model) {
  ActorStance stance{.nodes = std::vector<NodeStance>(model.nodes.size())};
  impl_ = std::make_unique<Impl>(std::make_shared<ActorAssets>(scene, std::move(model)), std::move(stance));
  impl_->rest();
  impl_->show();
}

Actor::Actor(const Actor& other) : impl_(std::make_unique<Impl>(other.impl_->assets, other.impl_->stance)) {
  impl_->show();
}

Actor::Actor(Actor&&) noexcept = default;

Actor& Actor::operator=(Actor other) noexcept {
  std::swap(impl_, other.impl_);
  return *this;
}

Actor::~Actor() = default;

const Model& Actor::model() const { return impl_->assets->model; }

void Actor::place(const Pose& pose, float scale) {
  impl_->stance.pose = pose;
  impl_->stance.scale = scale;
  impl_->show();
}

void Actor::play(std::size_t clip, double seconds) {
  detail::require(clip < model().clips.size(), "there is no clip {} in a model of {}", clip, model().clips.size());
  detail::require(std::isfinite(seconds), "the time in a clip is not finite");
  const Model::Clip& playing = model().clips[clip];
  const double span = playing.seconds;
  const auto time = static_cast<float>(span > 0 ? seconds - span * std::floor(seconds / span) : 0);
  impl_->rest();
  for (const Model::Channel& channel : playing.channels) {
    NodeStance& node = impl_->stance.nodes[channel.node];
    sample_keys(channel.positions, time, node.pose.position);
    sample_keys(channel.rotations, time, node.pose.rotation);
    sample_keys(channel.scales, time, node.scale);
  }
  impl_->show();
}

void Actor::set_node_poses(std::span<const std::uint32_t> nodes, std::span<const Pose> poses) {
  detail::require(nodes.size() == poses.size(), "{} nodes were given {} poses", nodes.size(), poses.size());
  for (const std::uint32_t node : nodes) impl_->check_node(node);
  for (std::size_t i = 0; i < nodes.size(); ++i) impl_->stance.nodes[nodes[i]].pinned = poses[i];
  impl_->show();
}

Mat4 Actor::node_matrix(std::uint32_t node) const {
  impl_->check_node(node);
  return impl_->world[node];
}

void Actor::set_color(Color color) {
  impl_->stance.color = color;
  impl_->show();
}

}  // namespace gimbal::render
