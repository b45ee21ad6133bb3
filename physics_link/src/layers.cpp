// A link's debug layers, and those that every link starts with.
#include "link_state.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::link {
namespace {

using detail::LinkAccess;

constexpr std::size_t most_layers = 64;
constexpr float velocity_arrow_seconds = 0.1F;

template <class Visit> void for_dynamic_bodies(const Link& link, const Visit& visit) {
  for (std::size_t i = 0; i < link.bodies().size(); ++i)
    if (link.bodies()[i].motion == Motion::dynamic) visit(link.dynamics(link.bodies()[i]), link.poses()[i]);
}

float median_or_one(std::vector<float> values) {
  std::erase_if(values, [](float value) { return !(value > 0) || !std::isfinite(value); });
  std::ranges::sort(values);
  return values.empty() ? 1 : values[values.size() / 2];
}

/// Turns `axes` until the symmetric matrix is diagonal in them, by Jacobi's method.
Quat principal_axes(const std::array<Vec3, 3>& rows, Quat axes) {
  constexpr std::array<Vec3, 3> units{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const auto between = [&](Vec3 a, Vec3 b) { return dot(a, {dot(rows[0], b), dot(rows[1], b), dot(rows[2], b)}); };
  for (std::size_t turn = 0; turn < 12; ++turn) {
    const Vec3 a = axes * units[(turn + 1) % 3], b = axes * units[(turn + 2) % 3];
    // Where two moments are equal any axes would do, and the body's own are kept.
    if (std::abs(between(a, b)) <= 1e-4F * (between(a, a) + between(b, b))) continue;
    axes = axes * axis_angle(units[turn % 3], std::atan2(2 * between(a, b), between(a, a) - between(b, b)) / 2);
  }
  return axes;
}

/// The solid box that has the body's mass and inertia.
void draw_inertia_box(const Dynamics& body, const Pose& pose, DebugLines& out) {
  const Quat axes = principal_axes(body.inverse_inertia, pose.rotation);
  const auto moment_a_mass = [&](Vec3 unit) {
    const Vec3 axis = axes * unit;
    const auto& rows = body.inverse_inertia;
    return body.inverse_mass / dot(axis, {dot(rows[0], axis), dot(rows[1], axis), dot(rows[2], axis)});
  };
  const Vec3 moments{moment_a_mass({1, 0, 0}), moment_a_mass({0, 1, 0}), moment_a_mass({0, 0, 1})};
  if (!is_finite(moments)) return;

  const float sum = moments.x + moments.y + moments.z;
  const auto half_side = [&](float moment) { return std::sqrt(std::max(1.5F * (sum - 2 * moment), 0.0F)); };
  const Vec3 half{half_side(moments.x), half_side(moments.y), half_side(moments.z)};
  out.box({-half, half}, {body.center_of_mass, axes});
}

/// The forces in a stack span several powers of ten, so an arrow grows by a fixed length each time its force doubles.
void draw_force(const ContactPoint& contact, float typical_mass, Axis up, DebugLines& out) {
  const float weights = length(contact.force) / (9.81F * typical_mass);
  const float lift = up == Axis::x ? contact.force.x : up == Axis::y ? contact.force.y : contact.force.z;
  const Vec3 on_upper_body = normalize(lift < 0 ? -contact.force : contact.force);
  out.arrow(contact.point, contact.point + on_upper_body * (0.5F * out.scale * std::log2(1 + weights)));
}

}  // namespace

bool detail::is_derived_layer(std::string_view name) {
  return name == "forces" || name == "centers" || name == "frames" || name == "inertia" || name == "velocities";
}

Bounds detail::bounds_of(const Shape& shape) {
  Bounds bounds;
  for (const Part& part : shape) {
    if (part.geometry) {
      for (const Vec3 point : part.geometry->positions) bounds.add(part.pose * (point * part.size));
    } else if (part.kind != PartKind::plane) {
      const Vec3 half = part.size + Vec3{0, part.kind == PartKind::capsule ? part.size.x : 0, 0};
      for (int corner = 0; corner < 8; ++corner)
        bounds.add(part.pose *
                   (half * Vec3{corner & 1 ? 1.F : -1.F, corner & 2 ? 1.F : -1.F, corner & 4 ? 1.F : -1.F}));
    }
  }
  return bounds;
}

const detail::TypicalBody& LinkAccess::typical_body(Link& link) {
  Link::Impl& self = *link.impl_;
  if (self.typical_revision == self.revision) return self.typical;

  constexpr std::size_t samples = 32;
  const auto stride =
      static_cast<std::size_t>(std::ranges::count(link.bodies(), Motion::dynamic, &Body::motion)) / samples + 1;
  std::vector<float> sizes, masses;
  std::size_t seen = 0;
  for (const Body& body : link.bodies()) {
    if (body.motion != Motion::dynamic || seen++ % stride != 0) continue;
    const Vec3 sides = bounds_of(link.shape(body)).size();
    sizes.push_back(median_or_one({sides.x, sides.y, sides.z}));
    masses.push_back(1 / link.dynamics(body).inverse_mass);
  }

  self.typical = {median_or_one(sizes), median_or_one(masses)};
  self.typical_revision = self.revision;
  return self.typical;
}

void Link::add_standard_layers() {
  const auto of_engine = [this](DebugKind kind) { return [this, kind](DebugLines& out) { draw(kind, out); }; };
  const auto of_bodies = [this](void (*draw_one)(const Dynamics&, const Pose&, DebugLines&)) {
    return [this, draw_one](DebugLines& out) {
      for_dynamic_bodies(*this, [&](const Dynamics& body, const Pose& pose) { draw_one(body, pose, out); });
    };
  };

  add_layer({"contacts", rgb(0xff2d55), of_engine(DebugKind::contacts)});
  add_layer({"forces", rgb(0xff8a00), [this](DebugLines& out) {
               impl_->contacts.clear();
               list_contacts(impl_->contacts);
               const float mass = LinkAccess::typical_body(*this).mass;
               for (const ContactPoint& contact : impl_->contacts) draw_force(contact, mass, up(), out);
             }});
  add_layer({"joints", rgb(0xffe600), of_engine(DebugKind::joints)});
  add_layer({"limits", rgb(0x00e0d0), [](DebugLines& /*out*/) {}});
  add_layer({"bounds", rgb(0x14c86e), of_engine(DebugKind::bounds)});

  add_layer({"centers", rgb(0xd633ff), of_bodies([](const Dynamics& body, const Pose& pose, DebugLines& out) {
               out.mark({body.center_of_mass, pose.rotation}, 0.2F * out.scale);
             })});
  add_layer({"frames", {}, of_bodies([](const Dynamics& /*body*/, const Pose& pose, DebugLines& out) {
               out.axes.push_back({pose, 0.75F * out.scale});
             })});
  add_layer({"inertia", rgb(0x7a4dff), of_bodies(draw_inertia_box)});
  add_layer({"velocities", rgb(0x0090ff), of_bodies([](const Dynamics& body, const Pose& /*pose*/, DebugLines& out) {
               out.arrow(body.center_of_mass, body.center_of_mass + body.velocity * velocity_arrow_seconds);
             })});
}

void Link::add_layer(DebugLayer layer) {
  if (layer.name.empty() || layer.name.find(',') != std::string::npos || !layer.draw)
    fail(ErrorCode::invalid_argument, "the layer \"{}\" needs a name with no comma, and a function", layer.name);

  std::vector<DebugLayer>& layers = impl_->layers;
  if (const auto same = std::ranges::find(layers, layer.name, &DebugLayer::name); same != layers.end()) {
    *same = std::move(layer);
    return;
  }
  if (layers.size() == most_layers) fail(ErrorCode::limit_exceeded, "a link has at most {} layers", most_layers);
  layers.push_back(std::move(layer));
}

std::span<const DebugLayer> Link::debug_layers() const { return impl_->layers; }

const DebugLayer* Link::draw_layer(std::string_view name, DebugLines& out) {
  const auto layer = std::ranges::find(impl_->layers, name, &DebugLayer::name);
  if (layer == impl_->layers.end()) return nullptr;
  refresh();
  out.scale = LinkAccess::typical_body(*this).size;
  layer->draw(out);
  return &*layer;
}

void Link::debug_lines(DebugKind kind, DebugLines& out) {
  refresh();
  if (kind != DebugKind::centers_of_mass) return draw(kind, out);
  std::ranges::find(impl_->layers, "centers", &DebugLayer::name)->draw(out);
}

void Link::draw(DebugKind kind, DebugLines& out) {
  if (kind != DebugKind::contacts) return;
  impl_->contacts.clear();
  list_contacts(impl_->contacts);
  for (const ContactPoint& contact : impl_->contacts) out.contact(contact.point, contact.normal);
}

}  // namespace gimbal::link
