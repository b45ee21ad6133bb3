#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>

#include <cstdlib>
#include <map>
#include <numbers>
#include <pugixml.hpp>
#include <sstream>

#include "mujoco_looks.hpp"
#include "urdf.hpp"

namespace gimbal::link::urdf {
namespace {

namespace fs = std::filesystem;
using render::Model;

constexpr std::uint64_t largest_robot_file = 64U << 20;
constexpr std::ptrdiff_t most_links = 1000;  // MuJoCo follows a chain of them by recursion.
constexpr int collision_group = 3;

pugi::xml_node child_or_new(pugi::xml_node parent, const char* name) {
  return parent.child(name) ? parent.child(name) : parent.append_child(name);
}

void ask_for_visuals(pugi::xml_node robot) {
  pugi::xml_node compiler = child_or_new(child_or_new(robot, "mujoco"), "compiler");
  for (const char* setting : {"discardvisual", "fusestatic"}) {
    compiler.remove_attribute(setting);
    compiler.append_attribute(setting) = "false";
  }
}

/// Where ROS would look for a package, and where people put one who have no ROS.
std::vector<fs::path> places_of_package(const fs::path& package, const fs::path& folder) {
  std::vector<fs::path> places;
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path())
    places.push_back(above / package);

  for (const auto& [variable, within] : {std::pair{"ROS_PACKAGE_PATH", ""}, {"AMENT_PREFIX_PATH", "share"}}) {
    const char* value = std::getenv(variable);
    std::istringstream list(value ? value : "");
    for (std::string root; std::getline(list, root, fs::path::preferred_separator == '/' ? ':' : ';');)
      places.push_back(utf8_path(root) / within / package);
  }

  // The package's folder may have another name, as a download's often has.
  places.insert(places.end(), {folder, folder.parent_path(), folder.parent_path().parent_path()});
  return places;
}

/// In URDF's axes and the link's space. ROS ignores the up axis of a Collada file, and turns glTF's y up to z.
Model read_mesh(const fs::path& path, const Pose& pose, Vec3 scale) {
  Model model = render::load_model(utf8_text(path));
  std::string type = utf8_text(path.extension());
  std::ranges::transform(type, type.begin(),
                         [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  if (type == ".dae") model.nodes.front().pose.rotation = {};

  const Quat upright =
      type == ".gltf" || type == ".glb" ? axis_angle({1, 0, 0}, std::numbers::pi_v<float> / 2) : Quat{};
  for (Model::Node& node : model.nodes) node.parent = node.parent == Model::none ? 1 : node.parent + 2;
  for (Model::Part& part : model.parts) {
    part.node += 2;
    for (Model::Joint& joint : part.joints) joint.node += 2;
  }
  model.nodes.insert(model.nodes.begin(), {{.pose = pose, .scale = scale}, {.parent = 0, .pose = {{}, upright}}});
  model.clips.clear();
  model.lamps.clear();
  model.viewpoints.clear();
  return model;
}

/// The link's colour is for the parts that have no material of their own, or only the one plain grey that exporters
/// give to such a mesh.
void paint(Model& model, const float* rgba) {
  const bool stated = !mujoco_shapes::is_default_color(rgba);
  const bool alone =
      std::ranges::count(model.parts, model.parts.front().material, &Model::Part::material) == std::ssize(model.parts);
  for (Model::TexturedMaterial& surface : model.materials) {
    Color& own = surface.material.color;
    const bool plain_grey = own.r == own.g && own.g == own.b && own.r > 0.3F && surface.color_texture == Model::none;
    if (surface.stands_in || (stated && alone && plain_grey))
      own = stated ? mujoco_shapes::color_at(rgba) : rgb(0xc8ccd2);
  }
}

void give_points(mjsMesh& mesh, const fs::path& path) {
  std::vector<float> numbers;
  for (const Vec3 point : read_mesh(path, {}, {1, 1, 1}).points())
    numbers.insert(numbers.end(), {point.x, point.y, point.z});
  mjs_setFloat(mesh.uservert, numbers.data(), static_cast<int>(numbers.size()));
  mjs_setString(mesh.file, "");
  mjs_setString(mesh.info, utf8_text(path).c_str());
  mesh.inertia = mjMESH_INERTIA_CONVEX;
}

/// A link that has something to show hides what it collides with.
void hide_colliders(const std::vector<mjsGeom*>& geoms) {
  std::map<const mjsBody*, bool> has_visual;
  for (const mjsGeom* geom : geoms) has_visual[mjs_getParent(geom->element)] |= geom->contype == 0;
  for (mjsGeom* geom : geoms)
    if (geom->contype != 0 && has_visual[mjs_getParent(geom->element)]) geom->group = collision_group;
}

}  // namespace

std::optional<Prepared> prepare(const fs::path& path) {
  const std::vector<std::byte> bytes = gimbal::detail::read_file(utf8_text(path), largest_robot_file);
  if (bytes.empty()) throw Error(ErrorCode::bad_file, "the file is empty");

  // If the XML is broken, MuJoCo will say where.
  pugi::xml_document document;
  if (!document.load_buffer(bytes.data(), bytes.size())) return std::nullopt;
  const pugi::xml_node robot = document.child("robot");
  if (!robot) return std::nullopt;

  if (robot.find_node([](pugi::xml_node node) { return std::string_view(node.name()).starts_with("xacro:"); }))
    throw Error(ErrorCode::bad_file, "it has xacro macros; expand them first, with `xacro FILE > robot.urdf`");
  const auto links = robot.children("link");
  if (std::distance(links.begin(), links.end()) > most_links)
    fail(ErrorCode::limit_exceeded, "it has more than the limit of {} links", most_links);

  Prepared file;
  const std::string mesh_folder = robot.child("mujoco").child("compiler").attribute("meshdir").value();
  for (const pugi::xpath_node& mesh : robot.select_nodes("link/*/geometry/mesh[@filename]")) {
    pugi::xml_attribute name = mesh.node().attribute("filename");
    const bool is_uri = std::string_view(name.value()).find("://") != std::string_view::npos;
    file.meshes.push_back(is_uri ? name.value() : utf8_text(utf8_path(mesh_folder) / utf8_path(name.value())));
    name = fmt::format("{}.obj", file.meshes.size() - 1).c_str();
  }
  ask_for_visuals(robot);

  std::ostringstream text;
  document.save(text, "", pugi::format_raw, pugi::encoding_utf8);
  file.text = text.str();
  return file;
}

fs::path find_mesh(const std::string& name, const fs::path& folder) {
  std::string rest = name;
  std::ranges::replace(rest, '\\', '/');
  const auto take = [&](std::string_view scheme) {
    return rest.starts_with(scheme) && !rest.erase(0, scheme.size()).empty();
  };

  std::vector<fs::path> candidates;
  const bool in_package = take("package://") || take("model://");
  if (in_package) {
    const std::size_t slash = std::min(rest.find('/'), rest.size() - 1);
    for (const fs::path& place : places_of_package(utf8_path(rest.substr(0, slash)), folder))
      candidates.push_back(place / utf8_path(rest.substr(slash + 1)));
  } else {
    take("file://");
    candidates = {folder / utf8_path(rest), folder.parent_path() / utf8_path(rest)};
  }

  std::error_code unreadable;
  for (const fs::path& candidate : candidates)
    if (fs::is_regular_file(candidate, unreadable)) return candidate;
  fail(ErrorCode::io, "the mesh '{}' is missing{}", name,
       in_package ? "; put its package beside the file or above it, or in ROS_PACKAGE_PATH"
                  : fmt::format(": there is no {}", utf8_text(candidates.front())));
}

std::vector<const mjsBody*> take_meshes(mjSpec& spec, const Prepared& file, const fs::path& folder,
                                        const UrdfOptions& options, MujocoRobot& robot) {
  const std::vector<mjsGeom*> geoms = elements_of(spec, mjOBJ_GEOM, mjs_asGeom);
  hide_colliders(geoms);

  std::vector<const mjsBody*> bodies;
  for (mjsGeom* geom : geoms) {
    if (geom->type != mjGEOM_MESH) {
      // Files mark points with shapes of no size, which MuJoCo refuses.
      if (geom->size[0] == 0) mjs_delete(&spec, geom->element);
      continue;
    }

    const char* number = mjs_getString(geom->meshname);
    mjsMesh& mesh = *mjs_asMesh(mjs_findElement(&spec, mjOBJ_MESH, number));
    const std::string& name = file.meshes.at(std::stoul(number));
    if (geom->contype != 0) {
      give_points(mesh, find_mesh(name, folder));
      continue;
    }

    if (options.visuals) {
      Model model = read_mesh(find_mesh(name, folder), mujoco_shapes::pose_at(geom->pos, geom->quat),
                              mujoco_shapes::vector_at(mesh.scale));
      paint(model, geom->rgba);
      for (const std::string& warning : model.warnings) robot.warnings.push_back(fmt::format("{}: {}", name, warning));
      robot.visuals.push_back({0, std::move(model)});
      bodies.push_back(mjs_getParent(geom->element));
    }
    mjs_delete(&spec, geom->element);
    mjs_delete(&spec, mesh.element);
  }
  return bodies;
}

}  // namespace gimbal::link::urdf
