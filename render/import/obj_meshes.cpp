#include <sstream>
#include <unordered_map>

#include "obj_materials.hpp"
#include "polygon.hpp"

namespace gimbal::render::detail {
namespace {

/// What tells a mesh's vertices apart: the indices of its position, its texture coordinates and its normal.
using ObjCorner = std::array<int, 3>;

struct HashOfCorner {
  std::size_t operator()(const ObjCorner& corner) const {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(corner.data()), sizeof corner});
  }
};

/// One of a file's lists of numbers, as vectors of `width`.
const tinyobj::real_t* entry(const std::vector<tinyobj::real_t>& list, int index, std::size_t width, const char* noun) {
  require(index >= 0 && static_cast<std::size_t>(index) < list.size() / width,
          "the index {} is out of range for its {} {}", index + 1, list.size() / width, noun);
  return &list[width * static_cast<std::size_t>(index)];
}

/// Builds one mesh from corners that index the whole file's lists.
class ObjMeshBuilder {
public:
  ObjMeshBuilder(const tinyobj::attrib_t& lists, float color_scale, Topology topology)
      : lists_(&lists), color_scale_(color_scale), mesh_{.topology = topology} {}

  /// Faces with no normals of their own are smooth within a group, and flat in group 0.
  void add_face(std::span<const tinyobj::index_t> face, unsigned group) {
    outline_.clear();
    for (const tinyobj::index_t& corner : face) outline_.push_back(position(corner.vertex_index));
    triangulate(outline_, corners_);
    for (const std::uint32_t corner : corners_) {
      add_corner(face[corner]);
      groups_.push_back(face[corner].normal_index >= 0 ? 0 : group);
    }
  }

  void add_corner(const tinyobj::index_t& corner) {
    const auto [known, fresh] = numbers_.try_emplace({corner.vertex_index, corner.texcoord_index, corner.normal_index},
                                                     static_cast<std::uint32_t>(sources_.size()));
    if (fresh) sources_.push_back(known->first);
    mesh_.indices.push_back(known->second);
  }

  Mesh finish() {
    const auto any = [&](std::size_t part) {
      return std::ranges::any_of(sources_, [part](const ObjCorner& corner) { return corner[part] >= 0; });
    };
    with_uvs_ = any(1);
    with_normals_ = any(2) || std::ranges::any_of(groups_, [](unsigned group) { return group != 0; });
    for (const ObjCorner& source : sources_) add_vertex(source);
    if (with_normals_) make_missing_normals();
    return std::move(mesh_);
  }

private:
  Vec3 position(int index) const {
    const auto* const p = entry(lists_->vertices, index, 3, "vertices");
    return {p[0], p[1], p[2]};
  }

  void add_vertex(const ObjCorner& source) {
    static constexpr std::array<tinyobj::real_t, 3> zeros{};
    const auto [vertex, uv, normal] = source;
    mesh_.positions.push_back(position(vertex));
    if (color_scale_ > 0) {
      const auto* const c = entry(lists_->colors, vertex, 3, "colours");
      mesh_.colors.push_back(from_srgb({c[0] * color_scale_, c[1] * color_scale_, c[2] * color_scale_}));
    }
    // Some exporters index lists that they never write.
    const auto* const t =
        uv == -1 || lists_->texcoords.empty() ? zeros.data() : entry(lists_->texcoords, uv, 2, "texture coordinates");
    const auto* const n =
        normal == -1 || lists_->normals.empty() ? zeros.data() : entry(lists_->normals, normal, 3, "normals");
    if (with_uvs_) mesh_.uvs.push_back({t[0], 1 - t[1]});
    if (with_normals_) mesh_.normals.push_back({n[0], n[1], n[2]});
  }

  /// A corner that has no normal gets its group's at that position, or its triangle's, on a vertex that shares it.
  void make_missing_normals() {
    std::unordered_map<ObjCorner, Vec3, HashOfCorner> sums;
    std::vector<std::pair<std::size_t, ObjCorner>> lacking;
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      if (mesh_.normals[mesh_.indices[i]] != Vec3{}) continue;
      const std::uint32_t* const triangle = &mesh_.indices[i / 3 * 3];
      const ObjCorner key{sources_[mesh_.indices[i]][0], static_cast<int>(groups_[i]),
                          groups_[i] == 0 ? static_cast<int>(i / 3) : 0};
      sums[key] += area_normal(
          std::array{mesh_.positions[triangle[0]], mesh_.positions[triangle[1]], mesh_.positions[triangle[2]]});
      lacking.emplace_back(i, key);
    }

    std::unordered_map<ObjCorner, std::uint32_t, HashOfCorner> made;
    std::vector<bool> taken(sources_.size());
    for (const auto& [i, key] : lacking) {
      const std::uint32_t old = mesh_.indices[i];
      const auto [known, fresh] = made.try_emplace({static_cast<int>(old), key[1], key[2]}, old);
      if (fresh && taken[old]) {
        known->second = static_cast<std::uint32_t>(mesh_.positions.size());
        add_vertex(sources_[old]);
      }
      taken[old] = true;
      mesh_.indices[i] = known->second;
      mesh_.normals[known->second] = normalize(sums[key]) == Vec3{} ? Vec3{0, 1, 0} : normalize(sums[key]);
    }
  }

  const tinyobj::attrib_t* lists_;
  float color_scale_;
  Mesh mesh_;
  bool with_uvs_ = false, with_normals_ = false;
  std::unordered_map<ObjCorner, std::uint32_t, HashOfCorner> numbers_;
  std::vector<ObjCorner> sources_;
  std::vector<unsigned> groups_;  ///< Of each corner of a face.
  std::vector<Vec3> outline_;
  std::vector<std::uint32_t> corners_;
};

/// What takes the colours of vertices to 1, or 0 if there are none. Some programs count them to 255.
float color_scale_of(const tinyobj::attrib_t& lists) {
  if (lists.colors.empty() || lists.colors.size() != lists.vertices.size()) return 0;
  return std::ranges::max(lists.colors) > 2 ? 1 / 255.0F : 1;
}

/// Adds a node for each object or group, with a part for each of its materials.
class ObjShapeReader {
public:
  ObjShapeReader(const tinyobj::attrib_t& lists, std::span<const std::uint32_t> face_sizes, ObjMaterials& materials,
                 Draft& draft)
      : lists_(lists),
        color_scale_(color_scale_of(lists)),
        face_sizes_(face_sizes),
        materials_(materials),
        draft_(draft) {}

  void add(const tinyobj::shape_t& shape) {
    draft_.model.nodes.push_back({shape.name, 0});
    std::map<int, ObjMeshBuilder> faces;
    std::span<const tinyobj::index_t> corners = shape.mesh.indices;
    for (std::size_t i = 0; i < shape.mesh.material_ids.size(); ++i) {
      require(!face_sizes_.empty() && face_sizes_[0] <= corners.size(), "the faces of '{}' are damaged", shape.name);
      ObjMeshBuilder& mesh =
          faces.try_emplace(shape.mesh.material_ids[i], lists_, color_scale_, Topology::triangles).first->second;
      mesh.add_face(corners.first(face_sizes_[0]), shape.mesh.smoothing_group_ids[i]);
      corners = corners.subspan(face_sizes_[0]);
      face_sizes_ = face_sizes_.subspan(1);
    }
    for (auto& [material, mesh] : faces) add_part(mesh.finish(), material);

    ObjMeshBuilder lines(lists_, color_scale_, Topology::lines), points(lists_, color_scale_, Topology::points);
    corners = shape.lines.indices;
    for (const int count : shape.lines.num_line_vertices) {
      for (int i = 1; i < 2 * count - 1; ++i) lines.add_corner({corners[i / 2].vertex_index, -1, -1});
      corners = corners.subspan(count);
    }
    for (const tinyobj::index_t& point : shape.points.indices) points.add_corner({point.vertex_index, -1, -1});
    add_part(lines.finish(), -1);
    add_part(points.finish(), -1);
  }

  void add_cloud() {
    ObjMeshBuilder points(lists_, color_scale_, Topology::points);
    for (int i = 0; i < static_cast<int>(lists_.vertices.size() / 3); ++i) points.add_corner({i, -1, -1});
    add_part(points.finish(), -1);
    draft_.warn("it has no faces, so its vertices are shown as points");
  }

private:
  void add_part(Mesh mesh, int material) {
    if (mesh.indices.empty()) return;
    const std::uint32_t index = materials_.index_of(material, mesh);
    draft_.model.parts.push_back(
        {draft_.add_mesh(std::move(mesh)), index, static_cast<std::uint32_t>(draft_.model.nodes.size() - 1)});
  }

  const tinyobj::attrib_t& lists_;
  float color_scale_;
  std::span<const std::uint32_t> face_sizes_;
  ObjMaterials& materials_;
  Draft& draft_;
};

bool uses_every_vertex(const tinyobj::attrib_t& lists, std::span<const tinyobj::shape_t> shapes) {
  std::vector<bool> used(lists.vertices.size() / 3);
  for (const tinyobj::shape_t& shape : shapes)
    for (const auto* corners : {&shape.mesh.indices, &shape.lines.indices, &shape.points.indices})
      for (const tinyobj::index_t& corner : *corners) used.at(corner.vertex_index) = true;
  return std::ranges::count(used, false) == 0;
}

}  // namespace

void read_obj(std::string_view text, Draft& draft) {
  PlainObj plain = plain_obj(text, draft);
  ObjMaterials materials(plain, draft);
  std::istringstream stream(std::move(plain.text.insert(0, "mtllib all\n")));

  tinyobj::attrib_t lists;
  std::vector<tinyobj::shape_t> shapes;
  std::vector<tinyobj::material_t> unused;
  std::string warning, error;
  const bool parsed = tinyobj::LoadObj(&lists, &shapes, &unused, &warning, &error, &stream, &materials, false, false);
  require(parsed, "an index is 0 or out of range: {}", trimmed(error));

  draft.model.nodes.push_back({utf8_text(draft.path.filename())});
  ObjShapeReader reader(lists, plain.face_sizes, materials, draft);
  for (const tinyobj::shape_t& shape : shapes) reader.add(shape);

  // The format marks no end, so these are the only signs.
  if (draft.model.parts.empty())
    reader.add_cloud();
  else if (!text.ends_with('\n') && !text.ends_with('\r') && !uses_every_vertex(lists, shapes))
    draft.warn("it stops within a line and leaves vertices unused, so it may be cut short");
}

}  // namespace gimbal::render::detail
