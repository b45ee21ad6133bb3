#include "look_cache.hpp"

#include <fmt/format.h>
#include <gimbal/support/fail.hpp>

namespace gimbal::link {
namespace {

// Capsules whose proportions are within 2% share a mesh, which is stretched to the right length.
constexpr float capsule_grades = 24;

std::int64_t capsule_grade(Vec3 size) {
  return size.x > 0 ? std::llround(std::log1p(std::clamp(size.y / size.x, 0.F, 1e6F)) * capsule_grades) : 0;
}
float capsule_half_height(std::int64_t grade) { return std::expm1(static_cast<float>(grade) / capsule_grades); }

void check(const Body& body, const Part& part) {
  const auto refuse = [&](const std::string& cause) {
    fail(ErrorCode::invalid_argument, "a part of body {} {}", static_cast<std::uint64_t>(body.id), cause);
  };
  if (!std::isfinite(dot(part.size, {1, 1, 1}))) refuse("has a size that is not finite");
  if (part.kind < PartKind::hull) return;
  if (!part.geometry) refuse("is a hull or a mesh, but has no geometry");

  const Geometry& geometry = *part.geometry;
  const std::size_t points = geometry.positions.size();
  for (const std::uint32_t index : geometry.indices)
    if (index >= points) refuse(fmt::format("has the index {}, but only {} positions", index, points));
  for (const std::size_t count : {geometry.normals.size(), geometry.uvs.size()})
    if (count != 0 && count != points) refuse(fmt::format("has {} normals or uvs for {} positions", count, points));
}

render::Mesh mesh_of(const Part& part, Motion motion) {
  switch (part.kind) {
    case PartKind::sphere:
      return render::sphere_mesh();
    case PartKind::box:
      return render::box_mesh();
    case PartKind::capsule:
      return render::capsule_mesh(1, capsule_half_height(capsule_grade(part.size)));
    case PartKind::cylinder:
      return render::cylinder_mesh();
    case PartKind::cone:
      return render::cone_mesh();
    case PartKind::plane:
      return render::plane_mesh();
    case PartKind::hull:
      return creased(render::hull_mesh(part.geometry->positions), 0.35F);
    default:
      break;
  }

  render::Mesh mesh{part.geometry->positions, part.geometry->indices, part.geometry->normals, part.geometry->uvs};
  if (part.kind == PartKind::lines) mesh.topology = render::Topology::lines;
  if (part.kind == PartKind::lines || !mesh.normals.empty()) return mesh;
  if (motion != Motion::deforming) return creased(mesh, part.kind == PartKind::height_field ? 1.3F : 0.7F);
  mesh.normals = render::smooth_normals(mesh.positions, mesh.indices);
  return mesh;
}

Vec3 scale_of(const Part& part) {
  if (part.kind == PartKind::plane) return {1, 1, 1};
  if (part.kind != PartKind::capsule) return part.size;
  return {part.size.x, (part.size.y + part.size.x) / (capsule_half_height(capsule_grade(part.size)) + 1), part.size.z};
}

/// A slab at least 20 wide each way, and far less than that high.
bool is_floor(const Part& part, const Pose& placed) {
  const Vec3 up = inverse(placed.rotation) * Vec3{0, 1, 0};
  std::array<float, 3> sides{part.size.x, part.size.y, part.size.z};
  std::ranges::sort(sides);
  return part.kind == PartKind::box && sides[1] >= 10 && std::abs(dot(up, part.size)) <= sides[1] &&
         std::max({std::abs(up.x), std::abs(up.y), std::abs(up.z)}) > 0.999F;
}

}  // namespace

LookCache::~LookCache() {
  if (!scene_) return;
  for (const auto& [key, id] : materials_) scene_->remove(id);
}

LookCache::Finish LookCache::finish_of(const Body& body, const Part& part, const Pose& placed) {
  if (body.motion == Motion::trigger) return Finish::glass;
  if (body.motion == Motion::deforming) return Finish::cloth;
  // An endless wall would hide the sky.
  if (part.kind == PartKind::plane) return (placed.rotation * Vec3{0, 1, 0}).y > 0.5F ? Finish::ground : Finish::glass;
  if (part.kind == PartKind::height_field) return Finish::terrain;
  if (body.motion == Motion::fixed) return is_floor(part, placed) ? Finish::ground : Finish::stone;
  return part.kind == PartKind::sphere ? Finish::ball : Finish::plastic;
}

render::MaterialId LookCache::material(Finish finish, bool double_sided) {
  render::MaterialId& id = materials_[{finish, double_sided}];
  if (id) return id;
  render::Material made{.roughness = finish == Finish::stone || finish == Finish::cloth ? 0.8F : 0.42F};
  if (finish == Finish::ball) made = {.roughness = 0.28F, .pattern = render::Pattern::octants};
  if (finish == Finish::glass) made = {.roughness = 0.15F, .alpha = render::Alpha::blend};
  if (finish == Finish::ground || finish == Finish::terrain) made = render::ground_material();
  made.casts_shadow = finish != Finish::ground;
  made.double_sided = double_sided;
  return id = scene_->add_material(made);
}

render::InstanceId LookCache::add(const Body& body, const Part& part, const Pose& placed, const Look& look) {
  check(body, part);
  if (part.geometry && part.geometry->positions.empty()) return {};
  Finish finish = finish_of(body, part, placed);
  render::Instance instance{.material = look.material, .pose = placed, .scale = scale_of(part)};
  if (const auto given = part_materials.find(part.material); !look.material && given != part_materials.end())
    instance.material = given->second;

  if (look.color) {
    instance.color = *look.color;
    if (look.color->a < 1) finish = Finish::glass;
  } else if (!instance.material && finish != Finish::ground && finish != Finish::terrain) {
    instance.color = palette(static_cast<std::size_t>(body.id));
    if (body.motion == Motion::kinematic) instance.color = rgb(0x4a5568);
    if (finish == Finish::stone) instance.color = rgb(0xaab2bd);
    if (finish == Finish::glass)
      instance.color = body.motion == Motion::trigger ? rgb(0x36b5d8, 0.3F) : rgb(0xffffff, 0.08F);
  }
  // Engines collide with both sides of a triangle, so their meshes are often wound either way.
  if (!instance.material) instance.material = material(finish, part.kind == PartKind::triangles);

  const auto address = static_cast<std::int64_t>(Native(part.geometry.get()).value);
  const MeshKey key{part.kind, part.kind == PartKind::capsule ? capsule_grade(part.size) : address,
                    body.motion == Motion::deforming ? body.id : BodyId::none};
  auto shared = meshes_.find(key);
  if (shared == meshes_.end()) {
    render::Mesh mesh = mesh_of(part, body.motion);
    if (mesh.positions.empty()) return {};
    shared = meshes_.emplace(key, SharedMesh{scene_->add_mesh(std::move(mesh)), 0, part.geometry}).first;
    key_of_mesh_[shared->second.id.bits] = key;
  }

  instance.mesh = shared->second.id;
  const render::InstanceId added = scene_->add(instance);
  ++shared->second.users;
  return added;
}

void LookCache::remove(render::InstanceId instance) {
  const render::MeshId mesh = scene_->get(instance).mesh;
  scene_->remove(instance);
  const auto shared = meshes_.find(key_of_mesh_.at(mesh.bits));
  if (--shared->second.users > 0) return;
  scene_->remove(mesh);
  meshes_.erase(shared);
  key_of_mesh_.erase(mesh.bits);
}

std::unique_ptr<render::Actor> LookCache::add_actor(const render::Model& model) {
  auto& cast = actors_[&model];
  auto actor =
      cast.empty() ? std::make_unique<render::Actor>(*scene_, model) : std::make_unique<render::Actor>(**cast.begin());
  cast.insert(actor.get());
  return actor;
}

void LookCache::remove_actor(const render::Model& model, std::unique_ptr<render::Actor> actor) {
  auto& cast = actors_[&model];
  cast.erase(actor.get());
  if (cast.empty()) actors_.erase(&model);
}

}  // namespace gimbal::link
