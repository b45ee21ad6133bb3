// MJCF and URDF files as people have them.
#include "mujoco_world.hpp"

namespace gimbal::link {
namespace {

using test::fails_with;

std::string tetrahedron(const std::string& size) {
  return "v 0 0 0\nv " + size + " 0 0\nv 0 " + size + " 0\nv 0 0 " + size + "\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";
}

std::string urdf_link(const std::string& name, const std::string& contents) {
  return "<link name='" + name +
         "'><inertial><mass value='1'/><inertia ixx='.01' iyy='.01' izz='.01' ixy='0' ixz='0' iyz='0'/></inertial>" +
         contents + "</link>\n";
}

std::string urdf_hinge(const std::string& parent, const std::string& child, const std::string& place,
                       const std::string& range) {
  return "<joint name='" + child + "_joint' type='revolute'><parent link='" + parent + "'/><child link='" + child +
         "'/><origin xyz='" + place + "'/><axis xyz='0 1 0'/><limit effort='30' velocity='5' " + range + "/></joint>\n";
}

const std::string urdf_ball =
    "<collision><origin xyz='0 0 -.2'/><geometry><sphere radius='.05'/></geometry></collision>";

/// Its two meshes have one file name, as in most ROS packages.
std::string urdf_arm(const std::string& package) {
  const std::string meshes = "<visual><origin xyz='0 0 1'/><geometry><mesh filename='" + package +
                             "visual/part.obj' scale='.001 .001 .001'/></geometry>"
                             "<material name='red'><color rgba='1 0 0 1'/></material></visual>"
                             "<collision><geometry><mesh filename='" +
                             package + "collision/part.obj'/></geometry></collision>";
  return "<?xml version='1.0'?>\n<robot name='arm'>\n" + urdf_link("base", meshes) + urdf_link("limb", urdf_ball) +
         urdf_hinge("base", "limb", "0 0 1", "lower='-2' upper='2'") + "</robot>\n";
}

class UrdfFiles : public MujocoFiles {
protected:
  UrdfFiles() {
    write("arm_description/visual/part.obj", tetrahedron("300"));
    write("arm_description/collision/part.obj", tetrahedron("0.1"));
  }

  static void expect_arm(const std::string& path) {
    const LinkedRobot arm(path);
    EXPECT_EQ(arm.robot.joints, 1);
    EXPECT_EQ(arm.robot.actuators, 0);
    ASSERT_EQ(arm.robot.visuals.size(), 1);

    const render::Model& visual = arm.robot.visuals[0].model;
    EXPECT_EQ(Native(static_cast<std::uint64_t>(arm.robot.visuals[0].body)), arm.body("base").native);
    EXPECT_LT(length(visual.bounds().upper - Vec3{0.3F, 0.3F, 1.3F}), 1e-5);
    EXPECT_EQ(visual.materials.at(visual.parts.at(0).material).material.color, rgb(0xff0000));
    EXPECT_NEAR(arm.link->ray_cast({{0.01F, 0.01F, 0.5F}, {0, 0, -1}}).value_or(Hit{}).point.z, 0.08, 1e-5);
  }
};

TEST_F(UrdfFiles, FindTheirMeshesHoweverTheyAreNamed) {
  for (const std::string& package : std::vector<std::string>{"package://arm_description/", "package://renamed/", "../",
                                                             "..\\", "file://" + folder / "arm_description/"}) {
    SCOPED_TRACE(package);
    expect_arm(write("arm_description/urdf/arm.urdf", urdf_arm(package)));
  }
  expect_arm(write("other_package/deep/down/arm.urdf", urdf_arm("package://arm_description/")));

  const test::TemporaryFolder elsewhere;
  std::ofstream(elsewhere / "arm.urdf") << urdf_arm("package://arm_description/");
  EXPECT_TRUE(fails_with(ErrorCode::io, "the mesh 'package://arm_description/visual/part.obj' is missing",
                         [&] { load_mujoco(elsewhere / "arm.urdf"); }));
  setenv("ROS_PACKAGE_PATH", ("/nowhere:" + folder.path()).c_str(), 1);
  expect_arm(elsewhere / "arm.urdf");
  unsetenv("ROS_PACKAGE_PATH");
}

TEST_F(UrdfFiles, LoadHoweverTheyWereSaved) {
  const std::string text = urdf_arm("package://arm_description/");
  std::string windows = "\xEF\xBB\xBF", wide = "\xFF\xFE";
  for (const char letter : text) {
    windows += letter == '\n' ? "\r\n" : std::string(1, letter);
    wide += {letter, '\0'};
  }
  expect_arm(write("windows.URDF", windows));
  expect_arm(write("wide arm \xC3\xA9.xml", wide));
}

TEST_F(UrdfFiles, AColladaMeshKeepsItsUnitsAndIgnoresItsUpAxis) {
  write("part.dae", R"(<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
    <asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
    <library_geometries><geometry id="g"><mesh><source id="p"><float_array id="a" count="9">100 0 0 0 200 0 0 0 300</float_array>
      <technique_common><accessor source="#a" count="3" stride="3"><param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
      <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
      <triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles></mesh></geometry></library_geometries>
    <library_visual_scenes><visual_scene id="s"><node id="n"><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
    <scene><instance_visual_scene url="#s"/></scene></COLLADA>)");
  const MujocoRobot robot = load_mujoco(
      write("one.urdf", "<robot name='r'>" +
                            urdf_link("base", "<visual><geometry><mesh filename='part.dae'/></geometry></visual>") +
                            "</robot>"));
  EXPECT_LT(length(robot.visuals.at(0).model.bounds().upper - Vec3{1, 2, 3}), 1e-5);
}

TEST_F(UrdfFiles, AnArmIsFixedAndItsServosReachTheirAim) {
  const LinkedRobot arm(write("arm.urdf", urdf_arm("arm_description/")));
  EXPECT_EQ(arm.body("base").motion, Motion::fixed);
  arm.data->ctrl[0] = 1.2;
  arm.run(60);
  EXPECT_NEAR(arm.data->qpos[0], 1.2, 0.01);
}

TEST_F(UrdfFiles, ARobotWithLegsIsFreeAndStandsOnTheFloor) {
  std::string text = "<robot name='dog'>" + urdf_link("trunk", "");
  for (const std::string place : {".3 .2 0", ".3 -.2 0", "-.3 .2 0", "-.3 -.2 0"}) {
    text += urdf_link("thigh " + place, "") + urdf_hinge("trunk", "thigh " + place, place, "lower='-2' upper='2'");
    text += urdf_link("shin " + place, urdf_ball) +
            urdf_hinge("thigh " + place, "shin " + place, "0 0 -.2", "lower='-2' upper='-1'");
  }
  const LinkedRobot dog(write("dog.urdf", text + "</robot>"));
  const double standing = 2 * 0.2 * std::cos(0.75) + 0.05;
  EXPECT_NEAR(dog.place("trunk").z, standing, 0.003);
  dog.run(120);
  EXPECT_LT(length(dog.place("trunk") - Vec3{0, 0, static_cast<float>(standing)}), 0.04);
  EXPECT_EQ(LinkedRobot(folder / "dog.urdf", {.base = UrdfOptions::Base::fixed}).body("trunk").motion, Motion::fixed);
}

TEST_F(MujocoFiles, ThatAreBrokenGiveTheFileAndTheCause) {
  const auto refused = [&](const std::string& text, const std::string& words) {
    const std::string path = write("broken.xml", text);
    try {
      load_mujoco(path);
    } catch (const Error& error) {
      const std::string message = error.what();
      if (message.find(path) != std::string::npos && message.find(words) != std::string::npos)
        return testing::AssertionSuccess();
      return testing::AssertionFailure() << message;
    }
    return testing::AssertionFailure() << "it loaded";
  };
  EXPECT_TRUE(refused("", "empty"));
  EXPECT_TRUE(refused("<mujoco>\n<worldbody>\n<body", "XML"));
  EXPECT_TRUE(refused("<mujoco>\n<worldbody>\n<geom tpye='box'/></worldbody></mujoco>", "line 3"));
  EXPECT_TRUE(refused("<mujoco><asset><mesh file='gone.stl'/></asset></mujoco>", "gone.stl"));
  EXPECT_TRUE(refused("<mujoco><option timestep='0'/></mujoco>", "time step"));
  EXPECT_TRUE(
      refused("<robot name='r'>\n\n<link name='a'/>" + urdf_hinge("a", "nobody", "0 0 0", "") + "</robot>", "line 3"));
  EXPECT_TRUE(refused("<robot xmlns:xacro='x'><xacro:include filename='a'/></robot>", "xacro"));
  EXPECT_TRUE(fails_with(ErrorCode::io, "gone.urdf", [&] { load_mujoco(folder / "gone.urdf"); }));
}

}  // namespace
}  // namespace gimbal::link
