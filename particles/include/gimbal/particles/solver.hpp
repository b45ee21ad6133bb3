#pragma once

#include <gimbal/particles/colliders.hpp>

#include <optional>

// How solvers meet. A group takes their substeps in turn, and puts each one's skin among the colliders:
//
//   particles::SolverGroup all(device, colliders, {&water.solver(), &cloth.solver(), &mine});
//   all.step(dt);
//
// So whatever meets the colliders through <gimbal/particles/colliders.kernel> meets the skins too, and pushes them
// back.
namespace gimbal::particles {

namespace detail {
class Stepper;
}

/// The triangles that a solver shows to others: a thin shell, which stops them from either side.
struct Skin {
  hal::View<float4> positions;           ///< w is the inverse mass, and 0 for a vertex that does not give way.
  hal::View<float4> velocities;          ///< The group adds the others' pushes to x, y and z before each substep.
  std::vector<Vec3> rest;                ///< The shape at rest, with one point for each vertex.
  std::vector<std::uint32_t> triangles;  ///< Three vertices each.
  float friction = 0.5F;
};

/// One of the equal parts of a step.
struct Substep {
  /// The `own_shape` of a solver that has no skin among the colliders.
  static constexpr std::uint32_t no_shape = ~std::uint32_t{0};

  float seconds = 0;
  std::uint32_t index = 0;
  std::uint32_t count = 1;
  std::uint32_t own_shape = no_shape;  ///< Which of the colliders is this solver's skin, for its kernels to skip.
};

/// What a simulation does to join a group. `Fluid::solver` and `Deformables::solver` are two.
class Solver : public gimbal::detail::Anchor {
public:
  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// The fewest substeps that it needs in a step. All of a group take as many as the neediest.
  virtual std::uint32_t substeps(float seconds) const = 0;
  /// Records one substep. The group moves the colliders.
  virtual void record(hal::Commands& commands, const Substep& substep) = 0;
  /// Asked once, when it joins.
  virtual std::optional<Skin> skin() const { return std::nullopt; }
  /// The host's work before a step. The step is recorded again if this returns another number than the last time.
  virtual std::uint64_t before_step(float /*seconds*/) { return 0; }
  /// The host's work once the step has been submitted.
  virtual void after_step() {}
  /// Whether its kernels use these colliders. A group refuses a solver that says no.
  virtual bool uses(const Colliders& /*colliders*/) const { return true; }

private:
  friend class detail::Stepper;
  bool grouped_ = false;
};

/// Steps solvers together, so that they push each other and momentum is kept. A solver is in one group at a time, and
/// is not stepped alone while it is. Once the group has gone, its skins leave at the next step or `set_bodies`.
class SolverGroup {
public:
  /// Each solver must use `colliders`. A skin takes one of their shapes, and about 150 bytes of their meshes a vertex.
  SolverGroup(const hal::Device& device, Colliders& colliders, const std::vector<Solver*>& solvers);
  SolverGroup(SolverGroup&&) noexcept;
  SolverGroup& operator=(SolverGroup&&) noexcept;
  ~SolverGroup();

  /// Submits one step of all, and does not wait. A step after the colliders or a solver are gone is an Error.
  void step(float seconds);

private:
  std::unique_ptr<detail::Stepper> stepper_;
};

}  // namespace gimbal::particles
