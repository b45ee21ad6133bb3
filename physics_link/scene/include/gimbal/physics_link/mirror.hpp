#pragma once

#include <gimbal/physics_link/link.hpp>
#include <gimbal/render/model.hpp>

namespace gimbal::link {

/// How one body is drawn. What is left empty takes the default for its shape and motion.
struct Look {
  std::optional<Color> color;  ///< An alpha below 1 makes the default material transparent.
  render::MaterialId material;
  /// Drawn in place of the shape. Bodies that hold the same pointer share its meshes.
  std::shared_ptr<const render::Model> model;
  Pose model_pose;  ///< In the body's space.
  float model_scale = 1;
  bool hidden = false;
};

namespace detail {
struct MirrorAccess;
}

/// Keeps a scene showing a linked world, upright whatever the engine's up axis. Everything here is in the scene's
/// axes. It follows a scene that is moved; once the link or the scene is gone, using it is an Error.
class Mirror {
public:
  /// Both must outlive the mirror.
  Mirror(Link& link, render::Scene& scene);
  Mirror(Mirror&&) noexcept;
  Mirror& operator=(Mirror&&) noexcept;
  /// Takes what it added out of the scene.
  ~Mirror();

  /// Lets time pass: takes as many fixed steps as are due, then shows the world. Returns the number of steps.
  int advance(double seconds);
  /// Steps the link once, and remembers the poses before it.
  void step(float seconds);
  /// Refreshes the link unless `step` just did, and updates the scene. Bodies are drawn `blend` of the way from their
  /// poses before the last step to those after it. If you step the engine yourself, this is all you call.
  void show(float blend = 1);

  /// From the next `show`, for as long as the body lives. The body must be in the world by then.
  void set_look(Native body, Look look);
  void set_look(BodyId body, Look look);
  /// For the parts with this `Part::material`, unless their body's look has a material.
  void set_material(std::uint32_t part_material, render::MaterialId material);
  /// The pose that a body is drawn at, for a camera or a skeleton to follow. Error if it is not in the world.
  Pose pose(Native body);
  Pose pose(BodyId body);
  /// The model that stands for a body, to animate it. Null until it is shown, or if it has none.
  render::Actor* actor(Native body);

  /// The first body that the ray meets.
  std::optional<Hit> ray_cast(const Ray& ray);
  /// Takes hold of the body under a ray, if it can be moved.
  std::optional<Hit> grab(const Ray& ray);
  /// Pulls it to the point on this ray that is as far away as it was when grabbed.
  void drag(const Ray& ray);
  /// Lets go of what was grabbed, if anything.
  void release();
  /// Adds a ball to the engine's world.
  BodyId throw_ball(const Ball& ball);
  /// Adds lines to `scene.debug`. `draw_grab` adds the line from the grabbed point to where it is pulled.
  void draw(DebugKind kind);
  /// The same for one of `Link::debug_layers`. A name that the link does not have draws nothing.
  void draw_layer(std::string_view name);
  /// Draws nothing unless a body is held.
  void draw_grab();

  /// The link that it shows.
  Link& link() const;
  /// From the engine's axes to the scene's.
  Quat upright() const;

  float step_seconds = 1.0F / 60;  ///< Of `advance`'s steps.
  int max_steps = 4;               ///< In one `advance`. Time past that is dropped, so a slow world slows down.

private:
  friend struct detail::MirrorAccess;
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// The colours that dynamic bodies take by default. The index wraps around.
Color palette(std::size_t index);
/// A smooth run of colours that suit the palette, for `t` from 0 to 1.
Color gradient(float t);

}  // namespace gimbal::link
