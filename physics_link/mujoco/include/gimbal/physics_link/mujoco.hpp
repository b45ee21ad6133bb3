#pragma once

#include <mujoco/mujoco.h>
#include <gimbal/physics_link/mirror.hpp>

// Shows a MuJoCo world, and reads robots from MJCF and URDF files:
//
//   const link::MujocoRobot robot = link::load_mujoco("arm.urdf");
//   const link::MujocoData data = robot.make_data();
//   link::Mirror& mirror = stage.link(link::mujoco(robot.model.get(), data.get()));
//   link::set_mujoco_looks(mirror, robot);
namespace gimbal::link {

/// How a MuJoCo world is stepped.
struct MujocoOptions {
  /// Your own step. By default the link calls mj_step as often as the model's time step fits, and carries the rest
  /// over.
  std::function<void(float seconds)> step;
};

/// Links every body, whose native name is its id. Each geom of the world body is a fixed body of its own, named
/// `nbody` plus its id, and each flex a deforming one, named `nbody + ngeom` plus its id. A body's shape is its geoms
/// that collide, or all of them if none does. A step in which MuJoCo finds the simulation unstable is an Error.
/// MuJoCo cannot add bodies to a running world, so no ball can be thrown.
std::unique_ptr<Link> mujoco(const mjModel* model, mjData* data, MujocoOptions options = {});

/// The state of one copy of a model.
using MujocoData = std::unique_ptr<mjData, void (*)(mjData*)>;

/// What `load_mujoco` adds to a URDF file, which describes a robot but no world and no motors.
struct UrdfOptions {
  /// How the root link is held. `automatic` frees one that carries several limbs or wheels, and fixes an arm.
  enum class Base : std::uint8_t { automatic, fixed, free };
  Base base = Base::automatic;
  bool floor = true;            ///< A plane, which the robot stands on.
  bool servos = true;           ///< A position servo on each hinge and slide, as strong as the joint's `effort`.
  bool self_collision = false;  ///< Off, since the hulls of neighbouring links often overlap.
  bool visuals = true;          ///< False leaves the visual meshes unread, for a program that does not draw.
};

/// A model as it came from a file.
struct MujocoRobot {
  /// A mesh of a URDF link, with the materials and textures of its own file.
  struct Visual {
    int body = 0;
    render::Model model;  ///< In the body's space.
  };

  /// At the model's first keyframe, if it has one.
  MujocoData make_data() const;

  std::shared_ptr<mjModel> model;
  std::vector<Visual> visuals;
  int joints = 0;                     ///< In the file itself, without what was added to a URDF.
  int actuators = 0;                  ///< The same.
  std::vector<std::string> warnings;  ///< What the file lacked, such as a texture. Show them to the user.
};

/// Reads an MJCF or URDF file. An Error names the file and the cause. From the first call on, MuJoCo's own errors are
/// thrown as Errors too, and it writes no log file.
MujocoRobot load_mujoco(const std::string& path, const UrdfOptions& options = {});

/// Draws each body as its geoms of groups 0 to 2, with their colours, materials and textures. Planes keep the mirror's
/// own ground. The mirror must be of this model's link.
void set_mujoco_looks(Mirror& mirror, const mjModel* model);
/// The same, with the visual meshes of a URDF file.
void set_mujoco_looks(Mirror& mirror, const MujocoRobot& robot);

/// Calls mj_step that often. MuJoCo restarts a simulation that blows up; this throws ErrorCode::not_finite, with the
/// joint and the time.
void step_mujoco(const mjModel* model, mjData* data, int steps = 1);

}  // namespace gimbal::link
