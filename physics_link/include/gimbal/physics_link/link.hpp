#pragma once

#include <gimbal/hal/error.hpp>
#include <gimbal/physics_link/debug_lines.hpp>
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
  /// From the address of an object of the engine.
  Native(const void* pointer) : value(reinterpret_cast<std::uintptr_t>(pointer)) {}
  /// From an index or a handle.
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

/// What the engine's solver makes of a body.
struct BodyActivity {
  bool asleep = false;
  std::int32_t island = -1;  ///< The same for bodies that are solved together. Negative if the engine does not say.
};

/// A number of the engine's own that the inspector shows and plots, such as a body's friction.
struct BodyField {
  std::string name;
  double value = 0;
};

/// Where two bodies touch.
struct ContactPoint {
  Native first;
  Native second;
  Vec3 point;
  Vec3 normal;      ///< Of length 1, from the second body towards the first.
  float depth = 0;  ///< Positive where they overlap.
  Vec3 force{};     ///< On the first body, in the last step. Zero if the engine does not say.
};

/// A number that applies to the whole engine and can change between steps, such as its solver's iterations.
struct EngineSetting {
  std::string name;
  double min = 0;
  double max = 1;
  std::function<double()> get;
  std::function<void(double)> set;
  bool whole = true;
};

/// A setting that reads and writes a variable, which must live as long as the link.
template <class Integer> EngineSetting whole_setting(std::string name, Integer& variable, double min, double max) {
  return {std::move(name), min, max, [&variable] { return static_cast<double>(variable); },
          [&variable](double value) { variable = static_cast<Integer>(value); }};
}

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

/// The pose in a 4 by 4 matrix whose elements 0 to 2, 4 to 6 and 8 to 10 are the axes, and 12 to 14 the position: the
/// layout of Newton, PhysX and `Mat4`. Scale is dropped.
Pose pose_from_matrix(const float* matrix);
Pose pose_from_matrix(const double* matrix);

namespace detail {
struct LinkAccess;
}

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

  /// Puts a rigid body somewhere else, as it is, and wakes it. Returns false if the engine's link cannot.
  virtual bool place_body(const Body& body, const Pose& pose);

  /// Names a body for as long as it lives. It must be in the world by the next refresh.
  void set_body_name(Native body, std::string name);
  /// That name, or empty. Override it if the engine has names of its own.
  virtual std::string body_name(const Body& body) const;
  /// Whether it sleeps, and in which island.
  virtual BodyActivity body_activity(const Body& body) const;
  /// Appends whatever else the engine knows about the body.
  virtual void body_fields(const Body& body, std::vector<BodyField>& out) const;
  /// Appends every point where two solid bodies touch.
  virtual void list_contacts(std::vector<ContactPoint>& out) const;

  /// Appends the lines of one kind.
  void debug_lines(DebugKind kind, DebugLines& out);
  /// Adds a layer, or replaces the one of that name. A link has at most 64, and a name has no comma.
  void add_layer(DebugLayer layer);
  /// Every link starts with contacts, forces, joints, limits, bounds, centers, frames, inertia and velocities.
  std::span<const DebugLayer> debug_layers() const;
  /// Refreshes, sets `out.scale` and appends a layer. Returns null, and does nothing, if there is none of that name.
  const DebugLayer* draw_layer(std::string_view name, DebugLines& out);

  /// Offers a setting to the sandbox's panel and `--set engine.NAME=VALUE`. Add it before the link goes on a stage.
  void add_engine_setting(EngineSetting setting);
  /// In the order that they were added.
  std::span<const EngineSetting> engine_settings() const;
  /// The real time that the engine took over the last step.
  double last_step_seconds() const;

  /// The point of the engine's world that all positions here are counted from.
  const std::array<double, 3>& world_origin() const;
  /// A position of the engine's, counted from that origin before it is rounded.
  Vec3 from_world(double x, double y, double z) const;
  /// The other way.
  std::array<double, 3> to_world(Vec3 point) const;

protected:
  /// `engine` is the name that panels and reports show.
  Link(std::string engine, Axis up);
  /// For a world in double precision that lies too far out for floats. Call it once, before the first refresh.
  void set_world_origin(const std::array<double, 3>& origin);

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
  /// Centres of mass are drawn for you from `dynamics`, and by default contacts are from `list_contacts`.
  virtual void draw(DebugKind kind, DebugLines& out);

private:
  friend struct detail::LinkAccess;
  void note_change(const BodyState& state);
  void assign_ids();
  void pull(float seconds);
  void add_standard_layers();

  struct Impl;
  std::unique_ptr<Impl> impl_;
  std::vector<Body> bodies_;
  std::vector<Pose> poses_;
  std::size_t reported_ = 0;
};

}  // namespace gimbal::link
