#pragma once

#include <gimbal/hal/device.hpp>
#include <gimbal/hal/math.hpp>
#include <gimbal/support/tether.hpp>

#include <memory>
#include <span>
#include <vector>

namespace gimbal::particles {

struct Collider;  // Defined in <gimbal/particles/colliders.kernel>.

namespace detail {
class Skins;
struct SkinRoom;
}  // namespace detail

/// Primitives are centred, with their axis along y. The comments say what `ColliderShape::size` holds.
enum class ColliderKind : std::uint8_t {
  sphere,        ///< The radius, in x.
  box,           ///< Half the sides.
  capsule,       ///< The radius, and half the height of the straight part.
  cylinder,      ///< The radius, and half the height.
  plane,         ///< Nothing. It is endless, and solid below y = 0.
  hull,          ///< The scale of `mesh`, of which only the positions count.
  triangles,     ///< The scale of `mesh`: a thin shell, open or closed, that stops particles from either side.
  height_field,  ///< As triangles, which face up and are solid below.
};

/// Triangles in a shape's own space.
struct ColliderMesh {
  std::vector<Vec3> positions;
  std::vector<std::uint32_t> indices;  ///< Three a triangle. Empty takes the positions in order.
};

/// One solid that particles meet.
struct ColliderShape {
  ColliderKind kind = ColliderKind::box;
  Vec3 size{1, 1, 1};
  Pose pose;               ///< In its body's space.
  std::uint32_t body = 0;  ///< An index into what `set_bodies` is given.
  float friction = 0.5F;
  std::shared_ptr<const ColliderMesh> mesh;  ///< Shapes with the same pointer, kind and size share their memory.
};

/// The triangles of a `render::Model` at rest as one shell, or with `ColliderKind::hull` the solid round them.
template <class Model> ColliderShape model_collider(const Model& model, ColliderKind kind = ColliderKind::triangles) {
  return {.kind = kind, .mesh = std::make_shared<const ColliderMesh>(ColliderMesh{.positions = model.corners()})};
}

/// A rigid body at the start of a step, in the world's axes. The default is immovable, at the origin.
struct ColliderBody {
  Pose pose;
  Vec3 center_of_mass;  ///< From `pose.position`.
  Vec3 velocity;        ///< Of the centre of mass.
  Vec3 angular_velocity;
  Vec3 acceleration;  ///< By everything but the particles, such as gravity.
  Vec3 angular_acceleration;
  float inverse_mass = 0;                 ///< 0 is not moved by impulses.
  std::array<Vec3, 3> inverse_inertia{};  ///< The rows of a symmetric matrix.
};

/// Acts at the centre of mass, in the world's axes.
struct BodyImpulse {
  Vec3 linear;
  Vec3 angular;
};

/// How much room to set aside.
struct CollidersDesc {
  std::uint32_t capacity = 1024;          ///< The most shapes, and the most bodies.
  std::uint64_t mesh_bytes = 16U << 20U;  ///< A triangle takes about 70, also of a skin, and a face of a hull 16.
};

/// Rigid shapes on the device, which particles hit and push back: see <gimbal/particles/colliders.kernel>. Within a
/// step the bodies move on the device and answer each impulse at once, which keeps light bodies stable. The views
/// never change, so recordings stay valid as shapes come and go. Gimbal's solvers follow colliders that are moved.
class Colliders : public gimbal::detail::Anchor {
public:
  /// Starts with no shapes.
  explicit Colliders(const hal::Device& device, const CollidersDesc& desc = {});
  Colliders(Colliders&&) noexcept;
  Colliders& operator=(Colliders&&) noexcept;
  ~Colliders();

  /// Replaces all shapes. Their bodies are immovable and at the origin until `set_bodies`.
  void set_shapes(std::span<const ColliderShape> shapes);
  /// Call it before each step in which a body moves. It clears the impulses.
  void set_bodies(std::span<const ColliderBody> bodies);
  /// What the solvers have given each body since `set_bodies`, immovable ones too. Waits for them.
  std::span<const BodyImpulse> read_impulses();

  /// A solver records this first in a step of `seconds`. It puts the bodies where the step starts.
  void begin_step(hal::Commands& commands, const hal::Argument<float>& seconds) const;
  /// A solver records this once a substep. It applies the impulses so far, and moves the bodies on by `dt`.
  void advance(hal::Commands& commands, const hal::Argument<float>& dt) const;

  /// For the kernel parameters `In<Collider>`, `In<float4>` and `InOut<uint>`.
  hal::View<Collider> shapes() const;
  /// The triangles and faces of those shapes, and the tree that finds the near ones.
  hal::View<float4> meshes() const;
  /// Where kernels add what they push each body by.
  hal::View<std::uint32_t> impulses() const;

private:
  friend class detail::Skins;
  /// Finds each skin its place, and makes them the first shapes. The device learns of it in `send_skins`.
  void set_skins(std::span<detail::SkinRoom> skins);
  void send_skins();
  void fit(hal::Commands& commands, const detail::SkinRoom& skin) const;

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gimbal::particles
