#pragma once

#include <gimbal/hal/error.hpp>
#include <gimbal/physics_link/shape.hpp>
#include <gimbal/support/tether.hpp>

#include <functional>
#include <optional>
#include <span>
#include <string>

namespace gimbal::link {

/// Counts up from 1 within one link, and is never used again.
enum class BodyId : std::uint64_t { none };

/// The engine's own name for a body: its address, or a number.
struct Native {
  Native() = default;
  Native(const void* pointer) : value(reinterpret_cast<std::uintptr_t>(pointer)) {}
  explicit Native(std::uint64_t number) : value(number) {}
  /// The pointer that it was made from. Nothing checks the type.
  template <class T> T* as() const { return reinterpret_cast<T*>(static_cast<std::uintptr_t>(value)); }
  bool operator==(const Native&) const = default;

  std::uint64_t value = 0;
};

/// What moves a body.
enum class Motion : std::uint8_t {
  fixed,
  kinematic,  ///< Moved by the program, and not by forces.
  dynamic,
  deforming,  ///< Has one part, whose points come from `Link::vertices`.
  trigger,    ///< Senses bodies, and lets them through.
};

/// What an engine says of a body, besides its pose.
struct BodyState {
  Native native;
  std::uint64_t shape_stamp = 0;  ///< Any number that changes when the shape does: see `stamp`.
  std::uint32_t serial = 0;       ///< Tells apart two bodies that had the same `native` in turn.
  Motion motion = Motion::dynamic;
  bool operator==(const BodyState&) const = default;
};

/// A body as the link lists it.
struct Body : BodyState {
  BodyId id{};
};

/// How a body moves and how it answers an impulse, in the world's axes. The default is immovable.
struct Dynamics {
  Vec3 center_of_mass;
  Vec3 velocity;  ///< Of the centre of mass.
  Vec3 angular_velocity;
  float inverse_mass = 0;
  std::array<Vec3, 3> inverse_inertia{};  ///< The rows of a symmetric matrix.
};

/// Acts at the centre of mass, in the world's axes.
struct Impulse {
  Vec3 linear;
  Vec3 angular;
};

/// Where a ray first met a body.
struct Hit {
  BodyId body{};
  Vec3 point;
  Vec3 normal;
  float distance = 0;
};

/// A hit as the engine reports it.
struct NativeHit {
  Native native;
  Vec3 normal;
  float distance = 0;
};

/// A sphere to throw into the world.
struct Ball {
  Vec3 position;
  Vec3 velocity;
  float radius = 0.4F;
  float mass = 20;
};

/// What debug lines can show.
enum class DebugKind : std::uint8_t { contacts, joints, bounds, centers_of_mass };

/// Lines that explain the world, with the figures that all links draw alike.
struct DebugLines {
  /// A segment, in world space.
  struct Line {
    Vec3 from;
    Vec3 to;
  };
  /// The twelve edges of a box.
  void box(const Bounds& bounds);
  /// Three short lines that cross at a point.
  void mark(const Pose& at, float size = 0.1F);
  /// A point of contact, and its normal.
  void contact(Vec3 point, Vec3 normal);
  /// From each body's centre to its end of the joint.
  void joint(Vec3 center_a, const Pose& anchor_a, Vec3 center_b, const Pose& anchor_b);

  std::vector<Line> lines;
};

/// An axis of the world.
enum class Axis : std::uint8_t { x, y, z };

/// The axis that gravity mostly runs along, or y if there is no gravity.
Axis axis_of(Vec3 gravity);

/// Folds numbers and addresses into a `shape_stamp`, or a key for `Link::share`.
constexpr std::uint64_t stamp(std::uint64_t so_far, std::uint64_t value) {
  const std::uint64_t mixed = (so_far ^ value) * 0x9e3779b97f4a7c15U + 1;
  return mixed ^ (mixed >> 29);
}
/// The same for a vector.
std::uint64_t stamp(std::uint64_t so_far, Vec3 value);
std::uint64_t stamp(std::uint64_t so_far, const Pose& value);

/// A physics world as Gimbal sees it, in the engine's own axes and units. The world must outlive the link. Use a link
/// from one thread at a time. To link a new engine, override `advance`, `scan` and `shape`: the rest is optional.
class Link : public gimbal::detail::Anchor {
public:
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link();

  /// The engine's name, for people.
  const std::string& engine() const;
  /// The axis that points to the sky.
  Axis up() const;

  /// Pulls on what is grabbed, advances the world by one step, and refreshes.
  void step(float seconds);
  /// The same, for drawing between steps. `earlier` must have one pose for each of `bodies()`, and is left with what
  /// `poses()` held, at no cost. If the engine's callbacks changed the list of bodies on the way, it is left as it was.
  void step(float seconds, std::vector<Pose>& earlier);
  /// Reads the world's bodies and poses again. After removing a body yourself, call this before asking about bodies.
  void refresh();

  /// As of the last refresh, in the engine's order.
  std::span<const Body> bodies() const { return bodies_; }
  /// One for each of `bodies()`.
  std::span<const Pose> poses() const { return poses_; }
  /// Changes whenever `bodies()` does: when one came, went, moved in the list or changed its shape or motion.
  std::uint64_t revision() const;
  /// Null if there is none. The pointer is into `bodies()`.
  const Body* find(BodyId id) const;
  const Body* find(Native native) const;
  /// Error if the body is not in the world.
  const Pose& pose(BodyId id) const;
  /// Of the bits of all poses and deforming vertices.
  std::uint64_t state_hash() const;

  /// What the body looks like, in its own space.
  virtual Shape shape(const Body& body) = 0;
  /// The points of a deforming body, in its own space. Valid until the world changes.
  virtual VertexArray vertices(const Body& body) const;
  /// Its mass and how it moves.
  virtual Dynamics dynamics(const Body& body) const;
  /// Wakes the body. Does nothing to one that is not dynamic.
  virtual void apply_impulse(const Body& body, const Impulse& impulse);
  /// One for each of `bodies()`.
  void read_dynamics(std::span<Dynamics> out) const;
  /// One for each of `bodies()`. Those that are zero are skipped, so that sleeping bodies sleep on.
  void apply_impulses(std::span<const Impulse> impulses);

  /// The nearest solid body along a ray: triggers let it through.
  std::optional<Hit> ray_cast(const Ray& ray, float reach = 10000);
  /// Takes hold of a body at a point of the world, and says whether it can be moved.
  bool grab(BodyId body, Vec3 point);
  /// Where each step pulls the grabbed point.
  void drag(Vec3 target);
  /// Lets go of what was grabbed, if anything.
  void release();
  /// The grabbed point, where it is now. Empty once released, or if the body has left the world.
  std::optional<Vec3> grabbed_point() const;
  /// Adds a ball that belongs to the link, which keeps the last 64. Returns none if the engine's link cannot.
  BodyId throw_ball(const Ball& ball);

  /// Appends the lines of one kind.
  void debug_lines(DebugKind kind, DebugLines& out);

protected:
  /// `engine` is the name that panels and reports show.
  Link(std::string engine, Axis up);

  /// One step of the engine, on as many threads as it likes.
  virtual void advance(float seconds) = 0;
  /// Calls `report` once for each body. It is quickest when the order stays the same.
  virtual void scan() = 0;
  /// Tells of one body, from within `scan`.
  void report(const BodyState& state, const Pose& pose) {
    if (reported_ >= bodies_.size() || state != bodies_[reported_]) note_change(state);
    poses_[reported_++] = pose;
  }
  /// The geometry made earlier for this key, while any part still holds it, or else a new one from `make`.
  std::shared_ptr<const Geometry> share(std::uint64_t key, const std::function<Geometry()>& make);

  /// `ray.direction` has length 1.
  virtual std::optional<NativeHit> cast(const Ray& ray, float reach);
  /// Sets the velocity of one point of a deforming body.
  virtual void move_vertex(const Body& body, std::size_t vertex, Vec3 velocity);
  /// Replaces the ball in `slot`, from 0 to 63, and returns the new one.
  virtual std::optional<Native> add_ball(const Ball& ball, std::size_t slot);
  /// Centres of mass are drawn for you, from `dynamics`.
  virtual void draw(DebugKind kind, DebugLines& out);

private:
  void note_change(const BodyState& state);
  void assign_ids();
  void pull(float seconds);

  struct Impl;
  std::unique_ptr<Impl> impl_;
  std::vector<Body> bodies_;
  std::vector<Pose> poses_;
  std::size_t reported_ = 0;
};

}  // namespace gimbal::link
