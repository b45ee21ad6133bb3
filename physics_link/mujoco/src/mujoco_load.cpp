#include <gimbal/support/console.hpp>
#include <gimbal/support/fail.hpp>

#include "urdf.hpp"

namespace gimbal::link {
namespace {

using Spec = std::unique_ptr<mjSpec, void (*)(mjSpec*)>;

std::string one_line(std::string text) {
  text.erase(text.find_last_not_of(" \n") + 1);
  for (std::size_t at = 0; (at = text.find('\n', at)) != std::string::npos;) text.replace(at, 1, "; ");
  return text.starts_with("Error: ") ? text.substr(7) : text;
}

/// MuJoCo's own handler writes a file into the current folder, and ends the program at an error.
void take_message(const mjLogMessage* message) {
  if (message->level == mjLOG_ERROR) fail(ErrorCode::driver, "MuJoCo: {}", one_line(message->subject));

  // `step_mujoco` throws for these.
  const bool unstable = std::string_view(message->subject).find("The simulation is unstable") != std::string_view::npos;
  if (message->level == mjLOG_WARNING && !unstable)
    gimbal::detail::tell("warning: MuJoCo: " + one_line(message->subject));
}

/// `parse` is one of MuJoCo's two, and `source` what it takes.
Spec parse_spec(decltype(&mj_parseXML) parse, const std::string& source) {
  std::array<char, 2000> error{};
  Spec spec(parse(source.c_str(), nullptr, error.data(), error.size()), mj_deleteSpec);
  if (!spec) throw Error(ErrorCode::bad_file, one_line(error.data()));
  return spec;
}

void compile(mjSpec& spec, MujocoRobot& robot) {
  mjModel* model = mj_compile(&spec, nullptr);
  if (!model) throw Error(ErrorCode::bad_file, one_line(mjs_getError(&spec)));
  robot.model = {model, mj_deleteModel};
  if (!(model->opt.timestep >= 1e-6))
    fail(ErrorCode::bad_file, "its time step must be at least 1e-06 s, not {}", model->opt.timestep);
}

MujocoRobot load_mjcf(const std::string& path) {
  MujocoRobot robot;
  compile(*parse_spec(mj_parseXML, path), robot);
  robot.joints = static_cast<int>(robot.model->njnt);
  robot.actuators = static_cast<int>(robot.model->nactuator);
  return robot;
}

/// The lines of the prepared text are not the user's, so a fault is looked for in the file itself.
Spec parse_urdf(const urdf::Prepared& file, const std::string& path) {
  try {
    return parse_spec(mj_parseXMLString, file.text);
  } catch (const Error&) {
    parse_spec(mj_parseXML, path);
    throw;
  }
}

MujocoRobot load_urdf(const urdf::Prepared& file, const std::string& path, const UrdfOptions& options) {
  const Spec spec = parse_urdf(file, path);
  MujocoRobot robot{.joints = static_cast<int>(urdf::elements_of(*spec, mjOBJ_JOINT, mjs_asJoint).size())};
  const std::vector<const mjsBody*> carriers =
      urdf::take_meshes(*spec, file, std::filesystem::absolute(utf8_path(path)).parent_path(), options, robot);

  urdf::complete(*spec, options);
  compile(*spec, robot);
  urdf::tune(*robot.model, options);
  for (std::size_t i = 0; i < carriers.size(); ++i) robot.visuals[i].body = mjs_getId(carriers[i]->element);
  return robot;
}

}  // namespace

MujocoData MujocoRobot::make_data() const {
  MujocoData data(mj_makeData(model.get()), mj_deleteData);
  if (model->nkey > 0) mj_resetDataKeyframe(model.get(), data.get(), 0);
  mj_forward(model.get(), data.get());
  return data;
}

MujocoRobot load_mujoco(const std::string& path, const UrdfOptions& options) {
  [[maybe_unused]] static const mjfLogHandler replaced = mju_setLogHandler(take_message);
  try {
    const std::optional<urdf::Prepared> file = urdf::prepare(utf8_path(path));
    return file ? load_urdf(*file, path, options) : load_mjcf(path);
  } catch (const Error& error) {
    fail(error.code(), "cannot load the robot '{}': {}", path, error.what());
  }
}

}  // namespace gimbal::link
