#include "outlines.hpp"

#include "link_access.hpp"
#include "mirror_access.hpp"

#include <gimbal/render/mesh.hpp>

#include <numbers>

namespace gimbal::sandbox::detail {
namespace {

using link::PartKind;

/// Calls `visit` with the indices of each triangle, or of each segment with its second index twice.
template <class Visit>
void for_faces(const std::vector<std::uint32_t>& indices, std::size_t points, bool segments, const Visit& visit) {
  const std::size_t corners = segments ? 2 : 3;
  const auto at = [&](std::size_t i) { return indices.empty() ? i : std::size_t{indices[i]}; };
  for (std::size_t i = 0; i + corners <= (indices.empty() ? points : indices.size()); i += corners) {
    const std::array<std::size_t, 3> face{at(i), at(i + 1), at(i + corners - 1)};
    if (std::ranges::max(face) < points) visit(face[0], face[1], face[2]);
  }
}

/// Each edge once. With `creases_only`, not those between two triangles of one flat face.
link::DebugLines edges_of_faces(const std::vector<Vec3>& points, const std::vector<std::uint32_t>& indices,
                                bool segments, bool creases_only) {
  using Corner = std::array<float, 3>;
  std::map<std::pair<Corner, Corner>, Vec3> normals;
  for_faces(indices, points.size(), segments, [&](std::size_t a, std::size_t b, std::size_t c) {
    const Vec3 normal = normalize(cross(points[b] - points[a], points[c] - points[a]));
    for (const auto& [from, to] : {std::pair(points[a], points[b]), {points[b], points[c]}, {points[c], points[a]}}) {
      if (from == to || !is_finite(from - to)) continue;
      const Corner one{from.x, from.y, from.z}, other{to.x, to.y, to.z};
      const auto [edge, is_new] = normals.try_emplace(std::minmax(one, other), normal);
      if (!is_new && creases_only && dot(edge->second, normal) > 0.9999F) normals.erase(edge);
    }
  });

  link::DebugLines edges;
  for (const auto& [ends, normal] : normals)
    edges.lines.push_back(
        {{ends.first[0], ends.first[1], ends.first[2]}, {ends.second[0], ends.second[1], ends.second[2]}});
  return edges;
}

void add_arc(Vec3 center, Vec3 from, Vec3 through, int quarters, link::DebugLines& out) {
  constexpr int segments_a_quarter = 6;
  const auto at = [&](int i) {
    const float angle = std::numbers::pi_v<float> / 2 * static_cast<float>(i) / segments_a_quarter;
    return center + from * std::cos(angle) + through * std::sin(angle);
  };
  for (int i = 0; i < quarters * segments_a_quarter; ++i) out.lines.push_back({at(i), at(i + 1)});
}

link::DebugLines edges_of_primitive(const link::Part& part) {
  const Vec3 x{part.size.x, 0, 0}, y{0, part.size.y, 0}, z{0, 0, part.size.z};
  link::DebugLines out;
  if (part.kind == PartKind::box) {
    out.box({-part.size, part.size});
  } else if (part.kind == PartKind::sphere) {
    for (const auto& [from, through] : {std::pair(x, y), {y, z}, {z, x}}) add_arc({}, from, through, 4, out);
  } else if (part.kind != PartKind::plane) {
    const bool is_cone = part.kind == PartKind::cone;
    add_arc(-y, x, z, 4, out);
    if (!is_cone) add_arc(y, x, z, 4, out);
    for (const Vec3 side : {x, -x, z, -z}) {
      out.lines.push_back({side - y, is_cone ? y : side + y});
      if (part.kind != PartKind::capsule) continue;
      for (const float end : {-1.F, 1.F}) add_arc(y * end, side, {0, end * part.size.x, 0}, 1, out);
    }
  }
  return out;
}

render::Mesh hull_or_nothing(const link::Geometry& geometry) {
  const bool finite = std::ranges::all_of(geometry.positions, [](Vec3 point) { return is_finite(point); });
  return finite ? render::hull_mesh(geometry.positions) : render::Mesh{};
}

/// In the part's own space, at its size.
render::Mesh surface_of(const link::Part& part, const link::VertexArray& deformed) {
  if (part.kind == PartKind::plane) return render::plane_mesh();
  if (part.kind == PartKind::capsule) return render::capsule_mesh(part.size.x, part.size.y);

  render::Mesh mesh;
  if (part.kind == PartKind::box) mesh = render::box_mesh();
  if (part.kind == PartKind::sphere) mesh = render::sphere_mesh();
  if (part.kind == PartKind::cylinder) mesh = render::cylinder_mesh();
  if (part.kind == PartKind::cone) mesh = render::cone_mesh();
  if (part.geometry && part.kind != PartKind::lines)
    mesh = part.kind == PartKind::hull ? hull_or_nothing(*part.geometry)
                                       : render::Mesh{part.geometry->positions, part.geometry->indices};

  for (std::size_t i = 0; i < mesh.positions.size(); ++i)
    mesh.positions[i] = (i < deformed.count ? deformed[i] : mesh.positions[i]) * part.size;
  return mesh;
}

/// How far along the ray it meets the triangle, from either side, or else infinity.
float distance_to(const Ray& ray, Vec3 a, Vec3 b, Vec3 c) {
  const Vec3 normal = cross(b - a, c - a);
  const float distance = dot(a - ray.origin, normal) / dot(ray.direction, normal);
  const Vec3 at = ray.origin + ray.direction * distance;
  const auto inside = [&](Vec3 from, Vec3 to) { return dot(cross(to - from, at - from), normal) >= 0; };
  return distance > 0 && inside(a, b) && inside(b, c) && inside(c, a) ? distance
                                                                      : std::numeric_limits<float>::infinity();
}

}  // namespace

std::shared_ptr<const Outlines::Edges> Outlines::edges_of(const link::Part& part) {
  if (!part.geometry) return std::make_shared<const Edges>(edges_of_primitive(part).lines);
  std::shared_ptr<const Edges>& edges = shared_[part.geometry];
  if (edges) return edges;

  const bool is_hull = part.kind == PartKind::hull;
  const render::Mesh mesh =
      is_hull ? hull_or_nothing(*part.geometry) : render::Mesh{part.geometry->positions, part.geometry->indices};
  return edges = std::make_shared<const Edges>(
             edges_of_faces(mesh.positions, mesh.indices, part.kind == PartKind::lines, is_hull).lines);
}

void Outlines::draw(link::Link& link, const link::Body& body, Color color, float width, render::DebugDraw& into) {
  if (outlines_.size() + shared_.size() > 16 * link.bodies().size() + 4096) *this = {};  // Those of bodies long gone.
  const auto [found, is_new] = outlines_.try_emplace(body.id);
  Outline& outline = found->second;
  const bool deforms = body.motion == link::Motion::deforming;
  if (is_new || outline.state != body) {
    outline = {body, link.shape(body)};
    for (const link::Part& part : outline.shape) outline.edges.push_back(edges_of(part));
  }

  const Pose placed = Pose{{}, link::detail::upright_for(link.up())} * link.poses()[&body - link.bodies().data()];
  for (std::size_t i = 0; i < outline.edges.size(); ++i) {
    const link::Part& part = outline.shape[i];
    const Pose pose = placed * part.pose;
    const Vec3 scale = part.geometry ? part.size : Vec3{1, 1, 1};
    const Color ink{color.r, color.g, color.b, outline.edges[i]->size() > 2000 ? 0.35F : 1};  // Or they would merge.
    const auto line = [&](Vec3 from, Vec3 to) { into.line(pose * (from * scale), pose * (to * scale), ink, width); };
    if (!deforms || !part.geometry) {
      for (const auto& [from, to] : *outline.edges[i]) line(from, to);
      continue;
    }

    const link::VertexArray points = link.vertices(body);
    for_faces(part.geometry->indices, points.count, part.kind == PartKind::lines,
              [&](std::size_t a, std::size_t b, std::size_t c) {
                line(points[a], points[b]);
                if (b == c) return;
                line(points[b], points[c]);
                line(points[c], points[a]);
              });
  }
}

std::optional<link::Hit> cast_at_shapes(link::Link& link, const Ray& ray) {
  link::Hit nearest{.distance = std::numeric_limits<float>::infinity()};
  for (const link::Body& body : link.bodies()) {
    if (body.motion == link::Motion::trigger) continue;
    const link::Shape shape = link.shape(body);
    const Pose to_body = inverse(link.poses()[&body - link.bodies().data()]);
    const Ray in_body{to_body * ray.origin, to_body.rotation * ray.direction};

    const Bounds bounds = link::detail::bounds_of(shape);
    const bool is_far = length(cross(bounds.center() - in_body.origin, in_body.direction)) > length(bounds.size()) / 2;
    if (is_far && body.motion == link::Motion::dynamic) continue;

    for (const link::Part& part : shape) {
      const render::Mesh mesh =
          surface_of(part, body.motion == link::Motion::deforming ? link.vertices(body) : link::VertexArray{});
      const Ray local{inverse(part.pose) * in_body.origin, inverse(part.pose.rotation) * in_body.direction};
      for_faces(mesh.indices, mesh.positions.size(), false, [&](std::size_t a, std::size_t b, std::size_t c) {
        const float distance = distance_to(local, mesh.positions[a], mesh.positions[b], mesh.positions[c]);
        if (distance < nearest.distance)
          nearest = {body.id, ray.origin + ray.direction * distance, -ray.direction, distance};
      });
    }
  }
  return nearest.body == link::BodyId::none ? std::nullopt : std::optional(nearest);
}

}  // namespace gimbal::sandbox::detail
