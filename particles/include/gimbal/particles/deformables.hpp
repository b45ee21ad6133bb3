#pragma once

#include <gimbal/particles/cloth.hpp>
#include <gimbal/particles/colliders.hpp>
#include <gimbal/particles/soft_body.hpp>
#include <gimbal/particles/solver.hpp>

namespace gimbal::particles {

/// What to simulate, and how.
struct DeformablesDesc {
  /// Their vertices are numbered in one run: each cloth's in turn, and then each soft body's.
  std::vector<Cloth> cloths;
  std::vector<SoftBody> soft_bodies;
  Vec3 gravity{0, -9.81F, 0};
  float substep_rate = 1200;       ///< Substeps a second. Finer or stiffer bodies need more.
  Colliders* colliders = nullptr;  ///< Optional. A step after they are gone is an Error.
  /// Optional: `vertex_count()` elements of the caller's, such as those of a SharedBuffer, to keep these in.
  hal::View<float4> positions, normals;
  /// Keeps the bodies from passing through each other and themselves. They must start apart.
  bool self_collision = false;

  /// Of all its cloths and soft bodies together.
  std::uint64_t vertex_count() const;
};

/// Simulates cloths and soft bodies by XPBD. They meet the colliders and, in a SolverGroup, other solvers.
class Deformables {
public:
  /// Uploads the bodies. Throws, naming the cause, if one is malformed.
  Deformables(const hal::Device& device, const DeformablesDesc& desc);
  Deformables(Deformables&&) noexcept;
  Deformables& operator=(Deformables&&) noexcept;
  ~Deformables();

  /// Submits one step and does not wait. The recording is replayed for as long as `seconds` stays the same.
  /// Throws what `check` would, for an earlier step that the device has finished.
  void step(float seconds);
  /// Waits, and throws ErrorCode::not_finite if a step was given a position or velocity that is not finite. Such a
  /// vertex was stopped where it last was, and the simulation can go on.
  void check();
  /// For a SolverGroup. It lives as long as this, and follows a move.
  Solver& solver();
  /// The air's velocity, which only cloth feels. Eddies add up to `gusts` times its speed.
  void set_wind(Vec3 velocity, float gusts = 0);
  /// Carries a pinned vertex to `position` during the next step.
  void move_pin(std::uint32_t vertex, Vec3 position);

  /// w is the inverse mass. Between steps, your own commands may change x, y and z of these two.
  hal::View<float4> positions() const;
  /// In metres a second.
  hal::View<float4> velocities() const;
  /// Of length 1 on a surface, and 0 inside a soft body.
  hal::View<float4> normals() const;

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gimbal::particles
