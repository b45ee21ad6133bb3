#include "checks.hpp"
#include "geometry.hpp"
#include "hierarchy.hpp"
#include "stance.hpp"

namespace gimbal::render {

namespace {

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
    return id ? id : id = add_form(index, sheared);
  }
  /// One that the caller owns.
  MeshId add_form(std::uint32_t index, bool sheared) const {
    Mesh form = model.meshes[index];
    if (sheared) form.skin.assign(form.positions.size(), {});
    return scene->add_mesh(std::move(form));
  }
  const Bounds& bounds() { return bounds_ ? *bounds_ : bounds_.emplace(model.bounds()); }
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
  std::optional<Bounds> bounds_;
};

/// All that a copy of an actor takes from it.
struct ActorState {
  Pose pose;
  float scale = 1;
  Color color;
  float lamp_brightness = 0;
  detail::Stance nodes;
  detail::Stance held;
  std::vector<std::optional<Pose>> pinned;  ///< For each node, in the world.
};

/// A part in the scene. One that has morphed has a mesh of its own.
struct ShownPart {
  InstanceId instance;
  MeshId own_mesh;
  bool own_is_sheared = false;
  std::vector<float> weights;  ///< That its own mesh has.
};

Vec3 turned(const Mat4& matrix, Vec3 way) {
  return normalize(detail::column(matrix, 0) * way.x + detail::column(matrix, 1) * way.y +
                   detail::column(matrix, 2) * way.z);
}

}  // namespace

struct Actor::Impl {
  Impl(std::shared_ptr<ActorAssets> shared, ActorState start)
      : assets(std::move(shared)),
        state(std::move(start)),
        world(state.nodes.size()),
        parts(assets->model.parts.size()) {}
  Impl(const Impl&) = delete;
  ~Impl() {
    if (!assets->scene) return;
    for (const ShownPart& part : parts) {
      if (part.instance) assets->scene->remove(part.instance);
      if (part.own_mesh) assets->scene->remove(part.own_mesh);
    }
    for (const LightId id : lights) assets->scene->remove(id);
  }

  void check_node(std::uint32_t node) const {
    detail::require(node < world.size(), "there is no node {} in a model of {}", node, world.size());
  }

  Mat4 matrix_above(std::size_t node) const {
    const std::uint32_t parent = assets->model.nodes[node].parent;
    return parent == Model::none ? to_matrix(state.pose, Vec3{1, 1, 1} * state.scale) : world[parent];
  }

  void show() {
    for (std::size_t i = 0; i < world.size(); ++i) {
      world[i] = matrix_above(i) * to_matrix(state.nodes[i].pose, state.nodes[i].scale);
      if (const std::optional<Pose>& pose = state.pinned[i])
        world[i] = to_matrix(*pose, detail::decompose(world[i]).scale);
    }
    for (std::size_t i = 0; i < parts.size(); ++i) show_part(assets->model.parts[i], parts[i]);
    show_lamps();
  }

  /// Sets `retired` to a mesh that must go once no instance uses it.
  MeshId mesh_of(const Model::Part& part, ShownPart& shown, bool sheared, MeshId& retired) {
    const std::vector<float>& weights = state.nodes[part.node].weights;
    const bool morphed = !detail::morphs_of(assets->model, part.mesh).empty() &&
                         std::ranges::any_of(weights, [](float weight) { return weight != 0; });
    if (!morphed && !shown.own_mesh) return assets->mesh(part.mesh, sheared);

    if (!shown.own_mesh || shown.own_is_sheared != sheared) {
      retired = std::exchange(shown.own_mesh, assets->add_form(part.mesh, sheared));
      shown.own_is_sheared = sheared;
      shown.weights.clear();
    }
    if (shown.weights != weights) {
      detail::apply_morphs(assets->model, part.mesh, weights, positions, normals);
      assets->scene->set_vertices(shown.own_mesh, positions, normals);
      shown.weights = weights;
    }
    return shown.own_mesh;
  }

  void show_part(const Model::Part& part, ShownPart& shown) {
    joints.clear();
    for (const Model::Joint& joint : part.joints) joints.push_back(world[joint.node] * joint.inverse_bind);
    const detail::Decomposed place = detail::decompose(joints.empty() ? world[part.node] : joints.front());
    const bool sheared = joints.empty() && place.sheared && !assets->model.meshes[part.mesh].positions.empty();
    if (sheared) joints.push_back(world[part.node]);

    MeshId retired;
    Instance instance{mesh_of(part, shown, sheared, retired), assets->material(part.material), place.pose, place.scale,
                      state.color};
    if (!joints.empty()) {
      // The instance follows the first joint, which keeps its bounds tight wherever a ragdoll flies.
      instance.scale = {place.scale.x < 0 ? -1.0F : 1.0F, 1, 1};
      const Mat4 to_instance = to_matrix({}, instance.scale) * to_matrix(inverse(instance.pose));
      for (Mat4& joint : joints) joint = to_instance * joint;
    }

    if (shown.instance)
      assets->scene->set(shown.instance, instance);
    else
      shown.instance = assets->scene->add(instance);
    if (!joints.empty()) assets->scene->set_joints(shown.instance, joints);
    if (retired) assets->scene->remove(retired);
  }

  /// A model that is scaled keeps its look, so its lamps reach further and are brighter.
  void show_lamps() {
    const std::vector<Model::Lamp>& lamps = assets->model.lamps;
    const bool on = state.lamp_brightness > 0 && std::isfinite(state.scale * state.scale);
    for (; !on && !lights.empty(); lights.pop_back()) assets->scene->remove(lights.back());

    for (std::size_t i = 0; on && i < lamps.size(); ++i) {
      Light light = lamps[i].light;
      light.position = world[lamps[i].node] * light.position;
      light.direction = turned(world[lamps[i].node], light.direction);
      light.range *= std::abs(state.scale);
      light.intensity *= state.lamp_brightness * (light.kind == LightKind::distant ? 1 : state.scale * state.scale);
      if (i < lights.size())
        assets->scene->set(lights[i], light);
      else
        lights.push_back(assets->scene->add_light(light));
    }
  }

  std::shared_ptr<ActorAssets> assets;
  ActorState state;
  std::vector<Mat4> world;
  std::vector<ShownPart> parts;
  std::vector<LightId> lights;

  // Scratch memory.
  std::vector<Mat4> joints;
  std::vector<Vec3> positions, normals;
  detail::Stance sampled;
};

Actor::Actor(Scene& scene, Model model) {
  ActorState state;
  detail::take_rest(model, state.nodes);
  state.pinned.resize(state.nodes.size());
  impl_ = std::make_unique<Impl>(std::make_shared<ActorAssets>(scene, std::move(model)), std::move(state));
  impl_->show();
}

Actor::Actor(const Actor& other) : impl_(std::make_unique<Impl>(other.impl_->assets, other.impl_->state)) {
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
  impl_->state.pose = pose;
  impl_->state.scale = scale;
  impl_->show();
}

void Actor::play(std::size_t clip, double seconds) { blend(std::array{ClipShare{clip, seconds}}); }

void Actor::blend(std::span<const ClipShare> shares) {
  float total = 0;
  for (const auto& [clip, seconds, weight, loops] : shares) {
    detail::require(clip < model().clips.size(), "there is no clip {} in a model of {}", clip, model().clips.size());
    detail::require(std::isfinite(seconds), "the time in a clip is not finite");
    detail::require(weight >= 0 && std::isfinite(weight), "a clip's weight is {}; it must not be negative", weight);
    total += weight;
  }

  ActorState& state = impl_->state;
  float taken = std::max(1 - total, 0.0F);
  if (taken > 0 && state.held.empty()) detail::take_rest(model(), state.held);
  if (taken > 0) state.nodes = state.held;
  for (const ClipShare& share : shares) {
    if (share.weight == 0) continue;
    detail::take_clip(model(), share, taken > 0 ? impl_->sampled : state.nodes);
    if (taken > 0) detail::move_towards(state.nodes, impl_->sampled, share.weight / (taken + share.weight));
    taken += share.weight;
  }

  std::ranges::fill(state.pinned, std::nullopt);
  impl_->show();
}

void Actor::hold_stance() {
  ActorState& state = impl_->state;
  for (std::size_t i = 0; i < state.nodes.size(); ++i) {
    const std::optional<Pose> pinned = std::exchange(state.pinned[i], std::nullopt);
    if (!pinned) continue;
    const detail::Decomposed above = detail::decompose(impl_->matrix_above(i));
    const auto [at, turn] = inverse(above.pose) * *pinned;
    state.nodes[i].pose = {{at.x / above.scale.x, at.y / above.scale.y, at.z / above.scale.z}, turn};
    // A mirror above the node reverses its turn about the other two axes.
    if (above.scale.x < 0) state.nodes[i].pose.rotation = {turn.x, -turn.y, -turn.z, turn.w};
  }
  state.held = state.nodes;
  impl_->show();
}

void Actor::set_morph_weights(std::uint32_t node, std::span<const float> weights) {
  impl_->check_node(node);
  for (const float weight : weights) detail::require(std::isfinite(weight), "a morph's weight is not finite");
  impl_->state.nodes[node].weights.assign(weights.begin(), weights.end());
  impl_->show();
}

void Actor::set_node_poses(std::span<const std::uint32_t> nodes, std::span<const Pose> poses) {
  detail::require(nodes.size() == poses.size(), "{} nodes were given {} poses", nodes.size(), poses.size());
  for (const std::uint32_t node : nodes) impl_->check_node(node);
  for (std::size_t i = 0; i < nodes.size(); ++i) impl_->state.pinned[nodes[i]] = poses[i];
  impl_->show();
}

Mat4 Actor::node_matrix(std::uint32_t node) const {
  impl_->check_node(node);
  return impl_->world[node];
}

void Actor::set_color(Color color) {
  impl_->state.color = color;
  impl_->show();
}

void Actor::set_lamp_brightness(float brightness) {
  detail::require(brightness >= 0 && std::isfinite(brightness), "the lamps' brightness is {}; it must not be negative",
                  brightness);
  impl_->state.lamp_brightness = brightness;
  impl_->show();
}

Camera Actor::camera(std::size_t viewpoint) const {
  const std::vector<Model::Viewpoint>& all = model().viewpoints;
  detail::require(viewpoint < all.size(), "there is no viewpoint {} in a model of {}", viewpoint, all.size());
  const Mat4& eye = impl_->world[all[viewpoint].node];
  const Vec3 position = detail::column(eye, 3);
  const Vec3 ahead = turned(eye, {0, 0, -1});

  // The target is level with the model's middle, since its distance sets how far shadows reach.
  const float scale = std::abs(impl_->state.scale);
  const Bounds& bounds = impl_->assets->bounds();
  const Vec3 middle = impl_->state.pose * (bounds.center() * impl_->state.scale);
  const float near_plane = all[viewpoint].near_plane * scale;
  const float distance = std::max({dot(middle - position, ahead), length(bounds.size()) * scale / 4, 2 * near_plane});
  return {position, position + ahead * distance, turned(eye, {0, 1, 0}), all[viewpoint].fov_y, near_plane};
}

}  // namespace gimbal::render
