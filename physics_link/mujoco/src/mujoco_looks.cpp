// Each body as a model of its visible geoms.
#include "mujoco_looks.hpp"

#include <map>

namespace gimbal::link {

Color mujoco_shapes::color_at(const float* rgba) {
  const auto byte = [&](int i) { return static_cast<std::uint32_t>(std::lround(std::clamp(rgba[i], 0.F, 1.F) * 255)); };
  return rgb(byte(0) << 16 | byte(1) << 8 | byte(2), std::clamp(rgba[3], 0.F, 1.F));
}

bool mujoco_shapes::is_default_color(const float* rgba) {
  return rgba[0] == 0.5F && rgba[1] == 0.5F && rgba[2] == 0.5F && rgba[3] == 1;
}

namespace {

using namespace mujoco_shapes;
using render::Model;

constexpr int visible_groups = 3;

/// A cube's six faces lie one below the other, or are all the same one.
render::Image image_of(const mjModel& model, int texture) {
  render::Image image{static_cast<std::uint32_t>(model.tex_width[texture]),
                      static_cast<std::uint32_t>(model.tex_height[texture])};
  const int channels = model.tex_nchannel[texture];
  for (std::ptrdiff_t i = 0; i < std::ptrdiff_t{image.width} * image.height; ++i) {
    const mjtByte* pixel = row_of(model.tex_data + model.tex_adr[texture], i, channels);
    const auto channel = [&](int which) { return pixel[channels >= 3 ? which : 0]; };
    image.pixels.insert(image.pixels.end(),
                        {channel(0), channel(1), channel(2), channels == 4 ? pixel[3] : mjtByte{255}});
  }
  return image;
}

/// A geom's triangles in its own space, and at its own size.
render::Mesh mesh_of_geom(const mjModel& model, int geom, const Part& part) {
  render::Mesh mesh;
  if (part.kind >= PartKind::hull) {
    Geometry geometry = geometry_of(model, geom, true);
    mesh = {std::move(geometry.positions), std::move(geometry.indices), std::move(geometry.normals),
            std::move(geometry.uvs)};
    if (mesh.normals.empty()) mesh.normals = render::smooth_normals(mesh.positions, mesh.indices);
  } else if (part.kind == PartKind::capsule) {
    mesh = render::capsule_mesh(part.size.x, part.size.y, 24);
  } else if (part.kind == PartKind::cylinder) {
    mesh = render::cylinder_mesh(part.size.x, part.size.y);
  } else if (part.kind == PartKind::box) {
    mesh = render::box_mesh(part.size);
  } else {
    mesh = render::sphere_mesh(1, 32);
    for (Vec3& point : mesh.positions) point = point * part.size;
    for (Vec3& normal : mesh.normals)
      normal = normalize(normal * Vec3{1 / part.size.x, 1 / part.size.y, 1 / part.size.z});
  }
  return mesh;
}

/// Gives each triangle the face of a cube texture that its middle points at, in the order +x, -x, +y, -y, +z, -z.
void map_cube(render::Mesh& mesh, Quat to_geom, Vec3 size, int faces) {
  render::Mesh mapped;
  const std::size_t corners = mesh.indices.empty() ? mesh.positions.size() : mesh.indices.size();
  const auto vertex = [&](std::size_t corner) { return mesh.indices.empty() ? corner : mesh.indices[corner]; };
  const auto ray = [&](std::size_t corner) {
    const Vec3 point = to_geom * mesh.positions[vertex(corner)];
    return std::array{point.x / size.x, point.y / size.y, point.z / size.z};
  };

  for (std::size_t corner = 0; corner < corners; ++corner) {
    std::array<float, 3> middle{};
    for (std::size_t i = 0; i < 9; ++i) middle[i % 3] += ray(corner / 3 * 3 + i / 3)[i % 3];
    const auto axis = std::ranges::max_element(middle, {}, [](float x) { return std::abs(x); }) - middle.begin();
    const float side = middle[axis] < 0 ? -1 : 1;

    const auto [x, y, z] = ray(corner);
    const float depth = std::max(std::abs(ray(corner)[axis]), 1e-6F);
    const auto share = [&](float value) { return std::clamp(0.5F + 0.5F * value / depth, 0.005F, 0.995F); };
    const auto face = static_cast<float>(faces == 6 ? 2 * axis + (side < 0 ? 1 : 0) : 0);
    mapped.uvs.push_back({share(axis == 0   ? -side * z
                                : axis == 1 ? x
                                            : side * x),
                          (face + share(axis == 1 ? side * z : -y)) / static_cast<float>(faces)});
    mapped.positions.push_back(mesh.positions[vertex(corner)]);
    mapped.normals.push_back(mesh.normals[vertex(corner)]);
  }
  mesh = std::move(mapped);
}

class LookBuilder {
public:
  explicit LookBuilder(const mjModel& model) : model_(model) {}

  void add_geom(int geom) {
    const int material = model_.geom_matid[geom];
    const float* own = row_of(model_.geom_rgba, geom, 4);
    const Color color = color_at(material >= 0 && is_default_color(own) ? row_of(model_.mat_rgba, material, 4) : own);
    if (model_.geom_group[geom] >= visible_groups || color.a == 0) return;

    const Part part = part_of(model_, geom);
    render::Mesh mesh = mesh_of_geom(model_, geom, part);
    Model::TexturedMaterial surface{{.color = color, .double_sided = part.kind >= PartKind::hull}};
    if (material >= 0) {
      finish(surface, material);
      map_texture(mesh, geom, part);
    }

    const auto next = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
    look.parts.push_back({next(look.meshes), next(look.materials), next(look.nodes)});
    look.nodes.push_back({.name = name_of(model_, mjOBJ_GEOM, geom), .pose = part.pose});
    look.meshes.push_back(std::move(mesh));
    look.materials.push_back(surface);
  }

  void add_model(Model other) {
    const auto shift = [](std::uint32_t& index, const auto& before) {
      if (index != Model::none) index += static_cast<std::uint32_t>(before.size());
    };
    for (Model::Node& node : other.nodes) shift(node.parent, look.nodes);
    for (Model::Part& part : other.parts) {
      shift(part.mesh, look.meshes);
      shift(part.material, look.materials);
      shift(part.node, look.nodes);
      for (Model::Joint& joint : part.joints) shift(joint.node, look.nodes);
    }
    for (Model::TexturedMaterial& s : other.materials)
      for (std::uint32_t* texture : {&s.color_texture, &s.normal_texture, &s.metallic_roughness_texture,
                                     &s.emissive_texture, &s.occlusion_texture})
        shift(*texture, look.textures);

    std::ranges::move(other.nodes, std::back_inserter(look.nodes));
    std::ranges::move(other.parts, std::back_inserter(look.parts));
    std::ranges::move(other.meshes, std::back_inserter(look.meshes));
    std::ranges::move(other.materials, std::back_inserter(look.materials));
    std::ranges::move(other.textures, std::back_inserter(look.textures));
  }

  Model look;

private:
  int texture_in(int material, mjtTextureRole role) const {
    return row_of(model_.mat_texid, material, mjNTEXROLE)[role];
  }
  int color_texture(int material) const {
    return std::max(texture_in(material, mjTEXROLE_RGB), texture_in(material, mjTEXROLE_RGBA));
  }

  std::uint32_t add_texture(int texture, bool srgb) {
    if (texture < 0) return Model::none;
    const auto [known, is_new] = textures_.try_emplace(texture, static_cast<std::uint32_t>(look.textures.size()));
    if (is_new) look.textures.push_back({image_of(model_, texture), {srgb}});
    return known->second;
  }

  /// Where a material states no roughness or metalness, MuJoCo has -1.
  void finish(Model::TexturedMaterial& surface, int material) {
    render::Material& made = surface.material;
    const float stated = model_.mat_roughness[material];
    const float glow = model_.mat_emission[material];
    made.roughness = stated >= 0 ? stated : 0.8F - 0.55F * std::clamp(model_.mat_shininess[material], 0.F, 1.F);
    made.metallic = std::max(model_.mat_metallic[material], 0.F);
    made.emissive = {made.color.r * glow, made.color.g * glow, made.color.b * glow};

    surface.color_texture = add_texture(color_texture(material), true);
    surface.normal_texture = add_texture(texture_in(material, mjTEXROLE_NORMAL), false);
    surface.emissive_texture = add_texture(texture_in(material, mjTEXROLE_EMISSIVE), true);
    surface.metallic_roughness_texture = add_texture(texture_in(material, mjTEXROLE_ORM), false);
    surface.occlusion_texture = surface.metallic_roughness_texture;
  }

  /// Only a mesh has coordinates of its own. On the others, a flat texture is cast along the geom's z.
  void map_texture(render::Mesh& mesh, int geom, const Part& part) const {
    const int material = model_.geom_matid[geom];
    const int texture = color_texture(material);
    if (texture < 0 || (model_.geom_type[geom] == mjGEOM_MESH && !mesh.uvs.empty())) return;

    const bool turned =
        part.kind == PartKind::capsule || part.kind == PartKind::cylinder || part.kind == PartKind::height_field;
    const Quat to_geom = turned ? turn_y_to({0, 0, 1}) : Quat{};
    const bool uniform = model_.mat_texuniform[material];
    const Vec3 size =
        uniform ? Vec3{1, 1, 1} : vector_at(row_of(model_.geom_aabb, geom, 6), 1) + Vec3{1e-6F, 1e-6F, 1e-6F};
    if (model_.tex_type[texture] != mjTEXTURE_2D)
      return map_cube(mesh, to_geom, size, model_.tex_height[texture] == 6 * model_.tex_width[texture] ? 6 : 1);

    const float* repeat = row_of(model_.mat_texrepeat, material, 2);
    mesh.uvs.clear();
    for (const Vec3 position : mesh.positions) {
      const Vec3 point = to_geom * position;
      mesh.uvs.push_back({0.5F * repeat[0] * point.x / size.x - 0.5F, -0.5F * repeat[1] * point.y / size.y - 0.5F});
    }
  }

  const mjModel& model_;
  std::map<int, std::uint32_t> textures_;
};

void set_looks(Mirror& mirror, const mjModel& model, std::span<const MujocoRobot::Visual> visuals) {
  for (const Body& body : mirror.link().bodies()) {
    const Object object = object_of(model, body.native);
    if (object.type == mjOBJ_FLEX) {
      const int material = model.flex_matid[object.id];
      mirror.set_look(body.id, {color_at(material >= 0 ? row_of(model.mat_rgba, material, 4)
                                                       : row_of(model.flex_rgba, object.id, 4))});
      continue;
    }

    const std::vector<int> geoms = geoms_of(model, object);
    if (std::ranges::any_of(geoms, [&](int geom) { return model.geom_type[geom] == mjGEOM_PLANE; })) continue;
    LookBuilder builder(model);
    for (const int geom : geoms) builder.add_geom(geom);
    for (const MujocoRobot::Visual& visual : visuals)
      if (visual.body == object.id && object.type == mjOBJ_BODY) builder.add_model(visual.model);

    const bool hidden = builder.look.parts.empty();
    mirror.set_look(body.id, {.model = std::make_shared<const Model>(std::move(builder.look)), .hidden = hidden});
  }
}

}  // namespace

void set_mujoco_looks(Mirror& mirror, const mjModel* model) {
  if (!model) throw Error(ErrorCode::invalid_argument, "the MuJoCo model to take looks from is null");
  set_looks(mirror, *model, {});
}

void set_mujoco_looks(Mirror& mirror, const MujocoRobot& robot) {
  if (!robot.model) throw Error(ErrorCode::invalid_argument, "the robot to take looks from has no model");
  set_looks(mirror, *robot.model, robot.visuals);
}

}  // namespace gimbal::link
