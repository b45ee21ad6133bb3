#include "bullet_world.hpp"
#include "props.hpp"

#include <LinearMath/btConvexHullComputer.h>

namespace gimbal::demos {
namespace {

constexpr Vec3 slab_half{0.14F, 2, 1.5F};
constexpr float slab_volume = 8 * slab_half.x * slab_half.y * slab_half.z;
constexpr float slab_density = 400;

/// The corners of what is left of a convex solid on the side of `seed` that is nearer to it than to `rival`.
std::vector<Vec3> cut(const std::vector<Vec3>& solid, Vec3 seed, Vec3 rival) {
  const auto beyond = [&](Vec3 point) { return dot(point - (seed + rival) / 2, rival - seed); };
  if (std::ranges::none_of(solid, [&](Vec3 point) { return beyond(point) > 0; })) return solid;
  std::vector<Vec3> points;
  for (const Vec3 a : solid) {
    if (beyond(a) > 0) continue;
    points.push_back(a);
    for (const Vec3 b : solid)
      if (beyond(b) > 0) points.push_back(mix(a, b, beyond(a) / (beyond(a) - beyond(b))));
  }

  if (points.empty()) return {};
  btConvexHullComputer hull;
  hull.compute(&points[0].x, sizeof(Vec3), static_cast<int>(points.size()), 0, 0);
  std::vector<Vec3> corners;
  for (int i = 0; i < hull.vertices.size(); ++i) {
    const Vec3 corner = points[hull.original_vertex_index[i]];
    if (std::ranges::none_of(corners, [&](Vec3 known) { return length(known - corner) < 1e-4F; }))
      corners.push_back(corner);
  }
  return corners;
}

/// Moves the corners so that their centre of mass is the origin. Returns where that was, and their volume.
std::pair<Vec3, float> recenter(std::vector<Vec3>& corners) {
  const render::Mesh mesh = render::hull_mesh(corners);
  const auto at = [&](std::size_t i) { return mesh.positions[mesh.indices.empty() ? i : mesh.indices[i]]; };
  Vec3 moment;
  float volume = 0;
  for (std::size_t i = 0; i < (mesh.indices.empty() ? mesh.positions.size() : mesh.indices.size()); i += 3) {
    const float part = dot(at(i), cross(at(i + 1), at(i + 2))) / 6;
    moment += (at(i) + at(i + 1) + at(i + 2)) * (part / 4);
    volume += part;
  }

  if (volume < 1e-6F) return {};
  for (Vec3& corner : corners) corner -= moment / volume;
  return {moment / volume, volume};
}

struct Breaker {
  BulletWorld& world;
  link::Mirror& mirror;
  int pieces;
  Dice dice;
  int broken = 0;
  double volume = 0;

  /// Replaces a slab with the Voronoi cells of points that crowd round the blow.
  void shatter(btRigidBody& slab, Vec3 blow, Vec3 velocity) {
    const Pose pose = from_bullet(slab.getWorldTransform());
    const Color color = link::gradient(slab.getUserIndex() / 100.F);
    world.removeRigidBody(&slab);
    ++broken;

    std::vector<Vec3> seeds;
    for (int i = 0; i < pieces; ++i) {
      const Vec3 out{0, 0.12F + 2.2F * std::pow(along(i, pieces), 1.6F) * dice.between(0.7F, 1), 0};
      seeds.push_back(inverse(pose) * blow * Vec3{0, 1, 1} + about_x(2.4F * i + dice.between(-0.4F, 0.4F)) * out);
    }

    for (const Vec3& seed : seeds) {
      std::vector<Vec3> cell(8);
      for (int i = 0; i < 8; ++i) cell[i] = slab_half * Vec3{i & 1 ? 1.F : -1, i & 2 ? 1.F : -1, i & 4 ? 1.F : -1};
      for (const Vec3& rival : seeds) cell = cut(cell, seed, rival);
      if (cell.size() < 4) continue;
      const auto [center, size] = recenter(cell);
      if (size == 0) continue;
      volume += size;
      for (Vec3& corner : cell) corner -= normalize(corner) * 0.008F;  // Room for the hull's margin.
      auto& shard = world.add(world.hull(cell), slab_density * size, pose * Pose{center});
      const Vec3 out = position_of(shard) - blow;
      shard.setLinearVelocity(to_bullet((velocity * 0.55F + normalize(out) * 2.5F) / (1 + 3 * dot(out, out))));
      shard.setDamping(0.05F, 0.3F);
      mirror.set_look(&shard, {.color = blend(color, ivory, dice.between(0, 0.18F))});
    }
  }

  /// Breaks one slab that took a hard blow in the last step.
  void check() {
    btDispatcher& dispatcher = *world.getDispatcher();
    for (int i = 0; i < dispatcher.getNumManifolds(); ++i) {
      const btPersistentManifold& pair = *dispatcher.getManifoldByIndexInternal(i);
      const bool first = pair.getBody0()->getUserIndex() >= 0;
      auto* slab = const_cast<btRigidBody*>(btRigidBody::upcast(first ? pair.getBody0() : pair.getBody1()));
      const btRigidBody* other = btRigidBody::upcast(first ? pair.getBody1() : pair.getBody0());
      for (int k = 0; k < pair.getNumContacts() && slab->getUserIndex() >= 0; ++k)
        if (const btManifoldPoint& contact = pair.getContactPoint(k); contact.getAppliedImpulse() > 400)
          return shatter(*slab, from_bullet(contact.getPositionWorldOnA()), from_bullet(other->getLinearVelocity()));
    }
  }
};

void fracture(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world));
  world.add_floor();
  const int slabs = stage.slider("slabs", 4, 1, 8);
  for (int i = 0; i < slabs; ++i) {
    auto& slab =
        world.add_box(slab_half, slab_density * slab_volume, {{3.2F * (i - (slabs - 1) / 2.F), slab_half.y, 0}});
    slab.setUserIndex(static_cast<int>(100 - 85 * along(i, slabs)));  // Marks it as whole, and holds its colour.
    mirror.set_look(&slab, {.color = link::gradient(slab.getUserIndex() / 100.F)});
  }

  auto& ball = world.add_ball(0.5F, 6000, {-1.6F * slabs - 4, 1.4F, 0.1F});
  ball.setLinearVelocity({stage.slider("speed", 15.F, 2, 25), 5.6F, 0});
  ball.setDamping(0, 0.9F);
  mirror.set_look(&ball, steel(stage));

  auto& breaker = stage.keep<Breaker>(Breaker{world, mirror, stage.slider("pieces", 40, 4, 120)});
  stage.on_step([&breaker](float) { breaker.check(); });
  stage.report("broken", [&breaker] { return breaker.broken; });
  stage.report("volume_kept",
               [&breaker] { return breaker.broken ? breaker.volume / (breaker.broken * slab_volume) : 1; });
  stage.scene().sun.direction = {-0.55F, 0.7F, -0.3F};
  stage.camera().look_at({-1.2F * slabs - 1, 3.6F, 6.5F + slabs}, {-0.2F, 1.7F, 0});
}

const sandbox::Demo fracture_entry{"fracture", "A cannonball shatters slabs where it strikes them", fracture,
                                   "Rigid bodies"};

}  // namespace
}  // namespace gimbal::demos
