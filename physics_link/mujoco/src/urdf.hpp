#pragma once

#include <gimbal/support/paths.hpp>

#include "mujoco_shapes.hpp"

// The steps from a URDF file to a MuJoCo model that stands and can be driven. Failures are Errors that give the cause
// alone; `load_mujoco` adds the file.
namespace gimbal::link::urdf {

/// A URDF as MuJoCo should see it. MuJoCo would drop the visuals, take two meshes of one file name for the same, and
/// not know ROS's packages. So the text asks for the visuals, and calls each mesh by its place in `meshes`.
struct Prepared {
  std::string text;
  std::vector<std::string> meshes;  ///< As the file names them.
};

/// Empty if the file is no URDF.
std::optional<Prepared> prepare(const std::filesystem::path& path);

/// Where a mesh is, for a URDF in `folder`.
std::filesystem::path find_mesh(const std::string& name, const std::filesystem::path& folder);

/// Reads the meshes. Those that collide go to MuJoCo as points, and the others leave it for `robot.visuals`, whose
/// bodies are not yet known. Returns those bodies.
std::vector<const mjsBody*> take_meshes(mjSpec& spec, const Prepared& file, const std::filesystem::path& folder,
                                        const UrdfOptions& options, MujocoRobot& robot);

/// Adds the base's joint, the floor, the servos and a keyframe.
void complete(mjSpec& spec, const UrdfOptions& options);
/// Sets what takes the compiled model to know: the servos' gains, and a first pose that stands on the floor.
void tune(mjModel& model, const UrdfOptions& options);

/// The elements of one type.
template <class T> std::vector<T*> elements_of(const mjSpec& spec, mjtObj type, T* (*as)(mjsElement*)) {
  std::vector<T*> all;
  for (mjsElement* each = mjs_firstElement(&spec, type); each; each = mjs_nextElement(&spec, each))
    all.push_back(as(each));
  return all;
}

}  // namespace gimbal::link::urdf
