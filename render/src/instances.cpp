// A scene's instances, which lie densely in the batches that draw them.
#include "checks.hpp"
#include "color.hpp"
#include "geometry.hpp"
#include "prefetch.hpp"
#include "scene_data.hpp"

#include <gimbal/support/rounding.hpp>

namespace gimbal::render {
namespace detail {

std::uint32_t JointPalette::allocate(std::uint32_t count) {
  std::uint32_t first = used;
  if (const auto found = free_by_count.find(count); found != free_by_count.end()) {
    first = found->second;
    free_by_count.erase(found);
  } else {
    used += count;
    joints.resize(round_up(used, per_line));
  }

  std::fill_n(joints.begin() + first, count, Rows{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}});
  ++version;
  return first;
}

void JointPalette::release(std::uint32_t first, std::uint32_t count) { free_by_count.emplace(count, first); }

Location SceneData::insert(const BatchKey& key, InstanceId id) {
  auto found = batch_index.find(key);
  if (found == batch_index.end()) {
    if (free_batches.empty()) {
      batches.emplace_back();
      free_batches.push_back(static_cast<std::uint32_t>(batches.size() - 1));
    }
    found = batch_index.emplace(key, free_batches.back()).first;
    free_batches.pop_back();
    batches[found->second].key = key;
  }

  Batch& batch = batches[found->second];
  MeshEntry& mesh = meshes[key.mesh];
  batch.instances.push_back({.first_joint = mesh.joint_count > 0 ? palette.allocate(mesh.joint_count) : 0});
  batch.ids.push_back(id);
  ++mesh.users;
  ++materials[key.material].users;
  return {found->second, static_cast<std::uint32_t>(batch.ids.size() - 1)};
}

void SceneData::erase(Location location) {
  Batch& batch = batches[location.batch];
  MeshEntry& mesh = meshes[batch.key.mesh];
  if (mesh.joint_count > 0) palette.release(at(location).first_joint, mesh.joint_count);
  --mesh.users;
  --materials[batch.key.material].users;
  locations[batch.ids.back()] = location;
  batch.instances[location.index] = batch.instances.back();
  batch.ids[location.index] = batch.ids.back();
  batch.instances.pop_back();
  batch.ids.pop_back();
  if (!batch.ids.empty()) return;
  batch_index.erase(batch.key);
  batch = {};
  free_batches.push_back(location.batch);
}

namespace {

BatchKey key_of(const SceneData& data, const Instance& instance) {
  const bool mirrored = ((instance.scale.x < 0) != (instance.scale.y < 0)) != (instance.scale.z < 0);
  const BatchKey key{instance.mesh, instance.material ? instance.material : data.default_material, mirrored};
  if (!data.meshes.contains(key.mesh)) refuse_id("mesh", key.mesh.bits);
  if (!data.materials.contains(key.material)) refuse_id("material", key.material.bits);
  return key;
}

void pack(const Instance& instance, PackedInstance& packed) {
  packed = {instance.pose, instance.scale, pack_roots(instance.color), packed.first_joint};
}

void move_to_batch(SceneData& data, InstanceId id, const BatchKey& key) {
  const Location from = data.locations[id];
  const Location to = data.insert(key, id);
  if (data.batches[from.batch].key.mesh == key.mesh) {
    std::swap(data.at(from).first_joint, data.at(to).first_joint);
    float& radius = data.batches[to.batch].skinned_radius;
    radius = std::max(radius, data.batches[from.batch].skinned_radius);
  }
  data.erase(from);
  data.locations[id] = to;
}

}  // namespace
}  // namespace detail

InstanceId Scene::add(const Instance& instance) {
  const detail::BatchKey key = detail::key_of(*data_, instance);
  const InstanceId id = data_->locations.add({});
  data_->locations[id] = data_->insert(key, id);
  ++data_->instance_edits;
  detail::pack(instance, data_->at(data_->locations[id]));
  return id;
}

void Scene::remove(InstanceId id) {
  data_->erase(data_->locations[id]);
  data_->locations.remove(id);
  ++data_->instance_edits;
}

Instance Scene::get(InstanceId id) const {
  const detail::Location location = data_->locations[id];
  const detail::BatchKey& key = data_->batches[location.batch].key;
  const detail::PackedInstance& packed = data_->at(location);
  return {key.mesh, key.material == data_->default_material ? MaterialId{} : key.material, packed.pose, packed.scale,
          detail::unpack_roots(packed.color)};
}

void Scene::set(InstanceId id, const Instance& instance) {
  const detail::BatchKey key = detail::key_of(*data_, instance);
  if (key != data_->batches[data_->locations[id].batch].key) detail::move_to_batch(*data_, id, key);
  ++data_->instance_edits;
  detail::pack(instance, data_->at(data_->locations[id]));
}

void Scene::set_pose(InstanceId id, const Pose& pose) { data_->at(data_->locations[id]).pose = pose; }

void Scene::set_poses(std::span<const InstanceId> ids, std::span<const Pose> poses) {
  detail::require(ids.size() == poses.size(), "{} instances were given {} poses", ids.size(), poses.size());
  detail::SceneData& data = *data_;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (!ids[i]) continue;
    const detail::Location& location = data.locations[ids[i]];
    Pose& pose = data.at(location).pose;
    // Instances are mostly posed in the order in which they were added.
    detail::prefetch(&ids[i]);
    detail::prefetch(&location);
    detail::prefetch(&pose);
    pose = poses[i];
  }
}

void Scene::set_joints(InstanceId id, std::span<const Mat4> joints) {
  const detail::Location location = data_->locations[id];
  detail::Batch& batch = data_->batches[location.batch];
  const detail::MeshEntry& mesh = data_->meshes[batch.key.mesh];
  detail::require(mesh.joint_count > 0, "joints were given to an instance whose mesh has no skin");
  detail::require(joints.size() >= mesh.joint_count, "a mesh with {} joints was given {}", mesh.joint_count,
                  joints.size());

  const Vec3 half = mesh.bounds.size() / 2;
  for (std::uint32_t i = 0; i < mesh.joint_count; ++i) {
    const auto& m = joints[i].m;
    data_->palette.joints[data_->at(location).first_joint + i] = {
        {{m[0], m[4], m[8], m[12]}, {m[1], m[5], m[9], m[13]}, {m[2], m[6], m[10], m[14]}}};
    const Vec3 stretch{length(detail::column(joints[i], 0)), length(detail::column(joints[i], 1)),
                       length(detail::column(joints[i], 2))};
    const float reach = length(joints[i] * mesh.bounds.center()) + dot(stretch, half);
    batch.skinned_radius = std::max(batch.skinned_radius, reach);
  }
  ++data_->palette.version;
}

Bounds Scene::bounds(InstanceId id) const {
  const Instance instance = get(id);
  const Bounds& local = data_->meshes[instance.mesh].bounds;
  Bounds world;
  for (unsigned corner = 0; corner < 8 && !local.empty(); ++corner)
    world.add(instance.pose * (detail::corner_of(local, corner) * instance.scale));
  return world;
}

std::size_t Scene::instance_count() const { return data_->locations.size(); }

}  // namespace gimbal::render
