#pragma once

#include <gimbal/physics_link/mirror.hpp>

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace gimbal::link {

/// The meshes, materials and models that a mirror's bodies share, and the choice of them for each part.
class LookCache {
public:
  explicit LookCache(gimbal::detail::Tether<render::Scene> scene) : scene_(std::move(scene)) {}
  LookCache(const LookCache&) = delete;
  LookCache& operator=(const LookCache&) = delete;
  ~LookCache();

  /// Adds an instance for a part. `placed` is the part's pose in the scene.
  render::InstanceId add(const Body& body, const Part& part, const Pose& placed, const Look& look);
  /// Also removes the instance's mesh, if no other uses it.
  void remove(render::InstanceId instance);

  std::unique_ptr<render::Actor> add_actor(const render::Model& model);
  void remove_actor(const render::Model& model, std::unique_ptr<render::Actor> actor);

  std::unordered_map<std::uint32_t, render::MaterialId> part_materials;

private:
  enum class Finish : std::uint8_t { plastic, ball, stone, ground, terrain, cloth, glass };
  /// The kind, then the geometry's address or a capsule's proportions, then the id of a deforming body.
  using MeshKey = std::tuple<PartKind, std::int64_t, BodyId>;
  struct SharedMesh {
    render::MeshId id;
    std::size_t users = 0;
    std::shared_ptr<const Geometry> geometry;  // Held so that no other takes its address.
  };

  static Finish finish_of(const Body& body, const Part& part, const Pose& placed);
  render::MaterialId material(Finish finish, bool double_sided);

  gimbal::detail::Tether<render::Scene> scene_;
  std::map<MeshKey, SharedMesh> meshes_;
  std::unordered_map<std::uint64_t, MeshKey> key_of_mesh_;
  std::map<std::pair<Finish, bool>, render::MaterialId> materials_;
  std::unordered_map<const render::Model*, std::unordered_set<const render::Actor*>> actors_;
};

/// Gives a mesh normals that are smooth except across edges that bend by more than `angle`.
render::Mesh creased(const render::Mesh& mesh, float angle);

}  // namespace gimbal::link
