#pragma once

#include <gimbal/physics_link/mujoco.hpp>

#include <filesystem>
#include <fstream>

#include "support.hpp"

namespace gimbal::link {

/// A robot from a file, with its link.
struct LinkedRobot {
  explicit LinkedRobot(const std::string& path, const UrdfOptions& options = {})
      : robot(load_mujoco(path, options)), data(robot.make_data()), link(mujoco(robot.model.get(), data.get())) {}

  const Body& body(const std::string& name) const {
    for (const Body& each : link->bodies())
      if (link->body_name(each) == name) return each;
    throw std::runtime_error("no body is named " + name);
  }
  Vec3 place(const std::string& name) const { return link->pose(body(name).id).position; }
  void run(int steps) const {
    for (int i = 0; i < steps; ++i) link->step(1.F / 60);
  }

  MujocoRobot robot;
  MujocoData data;
  std::unique_ptr<Link> link;
};

class MujocoFiles : public testing::Test {
protected:
  std::string write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << text;
    return folder / name;
  }
  LinkedRobot world(const std::string& bodies, const std::string& rest = "") const {
    return LinkedRobot(write("world.xml", "<mujoco>" + rest + "<worldbody>" + bodies + "</worldbody></mujoco>"));
  }

  test::TemporaryFolder folder;
};

}  // namespace gimbal::link
