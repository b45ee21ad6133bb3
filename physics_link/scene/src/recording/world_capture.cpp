#include "world_capture.hpp"

#include "../../../src/link_access.hpp"

#include <bit>

namespace gimbal::link::recording {
namespace {

std::uint16_t motion_hash(const Dynamics& body) {
  const auto& rows = body.inverse_inertia;
  const std::array<Vec3, 4> numbers{
      body.velocity, body.angular_velocity, {rows[0].x, rows[1].y, rows[2].z}, {body.inverse_mass}};
  std::uint64_t hash = 0;
  for (const std::uint64_t word : std::bit_cast<std::array<std::uint64_t, 6>>(numbers)) hash = stamp(hash, word);
  return static_cast<std::uint16_t>(hash >> 48);
}

std::uint64_t id_number(const Link& link, Native native) {
  const Body* body = link.find(native);
  return body ? static_cast<std::uint64_t>(body->id) : 0;
}

}  // namespace

std::uint32_t GeometryTables::name_of(const std::shared_ptr<const Geometry>& geometry, TableWriter& writer) {
  if (!geometry) return 0;
  const auto [found, is_new] = entries_.try_emplace(geometry.get());
  Entry& entry = found->second;
  if (is_new) {
    if (free_indices_.empty()) free_indices_.push_back(next_index_++);
    entry.index = free_indices_.back();
    free_indices_.pop_back();
  }

  if (entry.geometry.expired()) {
    entry.geometry = geometry;
    packer_(*geometry);
    packer_.write(writer, key_of(Kind::geometry, entry.index));
  }
  return entry.index + 1;
}

void GeometryTables::remove_unused(TableWriter& writer) {
  const std::size_t first_freed = free_indices_.size();
  std::erase_if(entries_, [&](const auto& item) {
    if (item.second.geometry.expired()) free_indices_.push_back(item.second.index);
    return item.second.geometry.expired();
  });

  // In an order that does not depend on addresses, so that a run repeats its file too.
  const std::span<std::uint32_t> freed = std::span(free_indices_).subspan(first_freed);
  std::ranges::sort(freed);
  for (const std::uint32_t index : freed) writer.put(key_of(Kind::geometry, index), {});
}

void WorldCapture::take_pushes(const Link& link) {
  const std::span<const Body> bodies = link.bodies();
  pushes_.resize(bodies.size());
  pushed_ids_.resize(bodies.size());
  pushes_revision_ = link.revision();
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    pushes_[i] = bodies[i].motion == Motion::fixed ? 0 : motion_hash(link.dynamics(bodies[i]));
    pushed_ids_[i] = bodies[i].id;
  }
}

/// Bodies may have come, gone or changed places in the step.
void WorldCapture::follow_pushes(const Link& link) {
  if (pushes_.empty() || pushes_revision_ == link.revision()) return;
  std::vector<std::uint16_t> moved(link.bodies().size());
  for (std::size_t i = 0; i < pushes_.size(); ++i)
    if (const Body* body = link.find(pushed_ids_[i])) moved[body - link.bodies().data()] = pushes_[i];

  pushes_ = std::move(moved);
  pushed_ids_.clear();
  for (const Body& body : link.bodies()) pushed_ids_.push_back(body.id);
  pushes_revision_ = link.revision();
}

void WorldCapture::take(Link& link, Detail detail, std::span<const std::string> shown_layers) {
  packer_.discard();
  if (revision_ != link.revision()) take_bodies(link);
  packer_.list(link.poses());
  write(Kind::poses);

  follow_pushes(link);
  packer_(pushes_);
  write(Kind::pushes);

  sleep_.clear();
  for (const Body& body : link.bodies()) sleep_.push_back(link.body_activity(body).asleep ? 1 : 0);
  packer_(sleep_);
  write(Kind::sleep);
  take_points(link);

  const bool is_small = link.bodies().size() <= bodies_in_a_small_world;
  const bool detailed = detail == Detail::full || (detail == Detail::when_small && is_small);
  if (detailed) {
    take_details(link);
  } else {
    write(Kind::details);
    write(Kind::contacts);
  }
  take_layers(link, detailed, shown_layers);
}

void WorldCapture::take_bodies(Link& link) {
  const std::span<const Body> bodies = link.bodies();
  deforming_.clear();
  packer_(static_cast<std::uint32_t>(bodies.size()));
  for (const Body& body : bodies) {
    const auto [found, is_new] = known_.try_emplace(body.id);
    KnownBody& known = found->second;
    if (is_new || known.state != body) {
      known = {body, link.shape(body), {static_cast<std::uint64_t>(body.id), body.motion}};
      for (const Part& part : known.shape)
        known.stored.parts.push_back(
            {part.kind, part.size, part.pose, geometries_.name_of(part.geometry, writer_), part.material});
    }

    known.stored.name = link.body_name(body);
    known.revision = link.revision();
    packer_(known.stored);
    if (body.motion == Motion::deforming) deforming_.push_back(&body - bodies.data());
  }
  write(Kind::bodies);

  std::erase_if(known_, [&](const auto& item) { return item.second.revision != link.revision(); });
  geometries_.remove_unused(writer_);
  revision_ = link.revision();
}

void WorldCapture::take_points(const Link& link) {
  packer_(static_cast<std::uint32_t>(deforming_.size()));
  for (const std::size_t index : deforming_) {
    const VertexArray points = link.vertices(link.bodies()[index]);
    points_.body = static_cast<std::uint64_t>(link.bodies()[index].id);
    points_.points.resize(points.count);
    for (std::size_t i = 0; i < points.count; ++i) points_.points[i] = points[i];
    packer_(points_);
  }
  write(Kind::points);
}

void WorldCapture::take_details(const Link& link) {
  packer_(static_cast<std::uint32_t>(link.bodies().size()));
  for (const Body& body : link.bodies()) {
    details_.dynamics = link.dynamics(body);
    details_.island = link.body_activity(body).island;
    details_.fields.clear();
    link.body_fields(body, details_.fields);
    packer_(details_);
  }
  write(Kind::details);

  contacts_.clear();
  link.list_contacts(contacts_);
  for (ContactPoint& contact : contacts_) {
    contact.first = Native(id_number(link, contact.first));
    contact.second = Native(id_number(link, contact.second));
  }
  packer_(contacts_);
  write(Kind::contacts);
}

void WorldCapture::take_layers(Link& link, bool detailed, std::span<const std::string> shown) {
  const std::span<const DebugLayer> layers = link.debug_layers();
  packer_(static_cast<std::uint32_t>(layers.size()));
  for (const DebugLayer& layer : layers) {
    const bool is_own = static_cast<std::size_t>(&layer - layers.data()) >= detail::standard_layers;
    const bool derived = detail::is_derived_layer(layer.name) || (layer.name == "contacts" && !contacts_.empty());
    layer_.name = layer.name;
    layer_.color = layer.color;
    layer_.shown = std::ranges::find(shown, layer.name) != shown.end();
    layer_.kept = layer_.shown || (detailed && !derived) || (is_own && link.bodies().size() <= bodies_in_a_small_world);

    layer_.lines.clear();
    if (layer_.kept) {
      layer_.lines.scale = detail::LinkAccess::typical_body(link).size;
      layer.draw(layer_.lines);
    }
    packer_(layer_);
  }
  write(Kind::layers);
}

}  // namespace gimbal::link::recording
