#include "mujoco_shapes.hpp"

#include <numeric>

namespace gimbal::link::mujoco_shapes {
namespace {

Geometry mesh_geometry(const mjModel& model, int mesh, bool shaded) {
  const std::ptrdiff_t corners = std::ptrdiff_t{3} * model.mesh_facenum[mesh];
  const auto corner = [&](const int* faces, std::ptrdiff_t i) { return row_of(faces, model.mesh_faceadr[mesh], 3)[i]; };
  const float* vertices = row_of(model.mesh_vert, model.mesh_vertadr[mesh], 3);

  Geometry geometry;
  if (!shaded) {
    for (int i = 0; i < model.mesh_vertnum[mesh]; ++i) geometry.positions.push_back(vector_at(vertices, i));
    for (std::ptrdiff_t i = 0; i < corners; ++i) geometry.indices.push_back(corner(model.mesh_face, i));
    return geometry;
  }

  // A corner has an index of its own for each of the three. As MuJoCo does, take the face's normal at a sharp edge.
  for (std::ptrdiff_t i = 0; i < corners; ++i) {
    const auto point = [&](int which) { return vector_at(vertices, corner(model.mesh_face, i / 3 * 3 + which)); };
    const Vec3 flat = normalize(cross(point(1) - point(0), point(2) - point(0)));
    const Vec3 normal = vector_at(model.mesh_normal, model.mesh_normaladr[mesh] + corner(model.mesh_facenormal, i));
    geometry.positions.push_back(vector_at(vertices, corner(model.mesh_face, i)));
    geometry.normals.push_back(dot(normal, flat) < 0.8F ? flat : normal);

    if (model.mesh_texcoordadr[mesh] < 0) continue;
    const float* uv = row_of(model.mesh_texcoord, model.mesh_texcoordadr[mesh] + corner(model.mesh_facetexcoord, i), 2);
    geometry.uvs.push_back({uv[0], uv[1]});
  }
  return geometry;
}

/// With y up, as its part is turned.
Geometry field_geometry(const mjModel& model, int field) {
  const auto rows = static_cast<std::uint32_t>(model.hfield_nrow[field]);
  const auto columns = static_cast<std::uint32_t>(model.hfield_ncol[field]);
  const Vec3 size = vector_at(row_of(model.hfield_size, field, 4));
  const float* heights = model.hfield_data + model.hfield_adr[field];

  Geometry geometry;
  for (std::uint32_t at = 0; at < rows * columns; ++at) {
    const std::uint32_t row = at / columns;
    const Vec2 share{static_cast<float>(at % columns) / static_cast<float>(std::max(columns - 1, 1U)),
                     static_cast<float>(row) / static_cast<float>(std::max(rows - 1, 1U))};
    geometry.positions.push_back({size.x * (2 * share.x - 1), size.z * heights[at], size.y * (1 - 2 * share.y)});
    geometry.uvs.push_back({share.x, 1 - share.y});
    if (at % columns + 1 < columns && row + 1 < rows)
      geometry.indices.insert(geometry.indices.end(),
                              {at, at + 1, at + columns + 1, at, at + columns + 1, at + columns});
  }
  return geometry;
}

}  // namespace

std::string name_of(const mjModel& model, mjtObj type, int id) {
  const char* name = mj_id2name(&model, type, id);
  return name ? name : "";
}

Object object_of(const mjModel& model, Native native) {
  const auto number = static_cast<mjtSize>(native.value);
  if (number < model.nbody) return {mjOBJ_BODY, static_cast<int>(number)};
  if (number < model.nbody + model.ngeom) return {mjOBJ_GEOM, static_cast<int>(number - model.nbody)};
  return {mjOBJ_FLEX, static_cast<int>(number - model.nbody - model.ngeom)};
}

Native native_of(const mjModel& model, Object object) {
  const mjtSize first = object.type == mjOBJ_BODY ? 0 : model.nbody + (object.type == mjOBJ_FLEX ? model.ngeom : 0);
  return Native(static_cast<std::uint64_t>(first + object.id));
}

Native owner_of(const mjModel& model, int geom) {
  const int body = model.geom_bodyid[geom];
  return native_of(model, body != 0 ? Object{mjOBJ_BODY, body} : Object{mjOBJ_GEOM, geom});
}

std::vector<int> geoms_of(const mjModel& model, Object object) {
  if (object.type == mjOBJ_FLEX) return {};
  if (object.type == mjOBJ_GEOM) return {object.id};
  std::vector<int> geoms(model.body_geomnum[object.id]);
  std::iota(geoms.begin(), geoms.end(), model.body_geomadr[object.id]);
  return geoms;
}

Part part_of(const mjModel& model, int geom) {
  const Vec3 size = vector_at(model.geom_size, geom);
  const Pose pose = model.geom_bodyid[geom] != 0 ? pose_at(model.geom_pos, model.geom_quat, geom) : Pose{};
  const Pose along_z = pose * Pose{{}, turn_y_to({0, 0, 1})};
  const auto part = [&](PartKind kind, Vec3 own_size, const Pose& own_pose) {
    return Part{kind, own_size, own_pose, nullptr, static_cast<std::uint32_t>(model.geom_matid[geom] + 1)};
  };

  switch (model.geom_type[geom]) {
    case mjGEOM_PLANE:
      return part(PartKind::plane, {1, 1, 1}, along_z);
    case mjGEOM_HFIELD:
      return part(PartKind::height_field, {1, 1, 1}, along_z);
    case mjGEOM_SPHERE:
      return part(PartKind::sphere, {size.x, size.x, size.x}, pose);
    case mjGEOM_ELLIPSOID:
      return part(PartKind::sphere, size, pose);
    case mjGEOM_CAPSULE:
      return part(PartKind::capsule, {size.x, size.y, size.x}, along_z);
    case mjGEOM_CYLINDER:
      return part(PartKind::cylinder, {size.x, size.y, size.x}, along_z);
    case mjGEOM_MESH:  // MuJoCo collides with its hull.
      return part(PartKind::hull, {1, 1, 1}, pose);
    case mjGEOM_SDF:
      return part(PartKind::triangles, {1, 1, 1}, pose);
    default:
      return part(PartKind::box, size, pose);
  }
}

Geometry geometry_of(const mjModel& model, int geom, bool shaded) {
  const int data = model.geom_dataid[geom];
  if (data < 0) return {};
  return model.geom_type[geom] == mjGEOM_HFIELD ? field_geometry(model, data) : mesh_geometry(model, data, shaded);
}

Geometry geometry_of_flex(const mjModel& model, const mjData& data, int flex) {
  Geometry geometry;
  for (int i = 0; i < model.flex_vertnum[flex]; ++i)
    geometry.positions.push_back(vector_at(data.flexvert_xpos, model.flex_vertadr[flex] + i));

  const bool solid = model.flex_dim[flex] == 3;
  const int* first =
      solid ? model.flex_shell + model.flex_shelldataadr[flex] : model.flex_elem + model.flex_elemdataadr[flex];
  const int count = solid ? 3 * model.flex_shellnum[flex] : (model.flex_dim[flex] + 1) * model.flex_elemnum[flex];
  geometry.indices.assign(first, first + count);
  return geometry;
}

}  // namespace gimbal::link::mujoco_shapes
