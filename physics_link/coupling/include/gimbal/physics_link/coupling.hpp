#pragma once

#include <gimbal/particles/colliders.hpp>
#include <gimbal/physics_link/link.hpp>

namespace gimbal::link {

/// Which bodies the particles meet.
struct CouplingOptions {
  std::function<bool(const Body&)> couples;  ///< If set, bodies for which it is false are left out.
};

/// Joins a linked world to any solvers that use one set of colliders, in the engine's axes and SI units.
///
///   coupling.step(dt, [&] { fluid.step(dt); });
///   link.step(dt);
class Coupling {
public:
  /// Takes over the colliders' shapes and bodies, and sets them at once. Ropes, triggers and deforming bodies
  /// are left out. A body's friction is its field of that name, in `Link::body_fields`, or else 0.5. A step after the
  /// link or the colliders are gone is an Error.
  Coupling(Link& link, particles::Colliders& colliders, CouplingOptions options = {});
  Coupling(Coupling&&) noexcept;
  Coupling& operator=(Coupling&&) noexcept;
  ~Coupling();

  /// Sends the bodies to the device, calls `solve`, and applies the impulses to the engine. Step the link after it.
  void step(float seconds, const std::function<void()>& solve);
  /// What the particles gave a body in the last step, whether or not it can move. Divide it by the step for the load.
  /// It waits for the device, and is zero for a body that is not coupled.
  Impulse impulse_on(BodyId body) const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gimbal::link
