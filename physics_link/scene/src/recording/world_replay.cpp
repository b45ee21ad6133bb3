#include "world_replay.hpp"

#include "../../../src/link_access.hpp"
#include "capture.hpp"

namespace gimbal::link::recording {
namespace {

template <class T> void append_all(std::vector<T>& to, const std::vector<T>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

Vec3 turn_between(Quat from, Quat to) {
  const Quat turn = to * inverse(from);
  const Vec3 axis = Vec3{turn.x, turn.y, turn.z} * std::copysign(1.F, turn.w);
  return normalize(axis) * (2 * std::atan2(length(axis), std::abs(turn.w)));
}

}  // namespace

ReplayLink::ReplayLink(const StoredWorld& world, std::size_t index, Playhead& head)
    : Link(world.engine, world.up), index_(index), head_(head) {
  detail::LinkAccess::take_natives_as_ids(*this);
  set_world_origin(world.origin);
}

void ReplayLink::update() {
  TableReader& tables = head_.now;
  std::uint64_t geometry_versions = 0;
  for (const DirectoryEntry& entry : tables.entries(Kind::geometry))
    geometry_versions = stamp(geometry_versions, entry.address);
  const bool geometry_changed = std::exchange(geometry_versions_, geometry_versions) != geometry_versions;
  if (bodies_.update(tables, key(Kind::bodies)) || geometry_changed) stamp_shapes();

  if (poses_.get(tables, key(Kind::poses)).size() != bodies_.value.size())
    tables.archive().refuse("a world has more or fewer poses than bodies");
  if (layers_.update(tables, key(Kind::layers))) add_stored_layers();
  refresh();
}

void ReplayLink::stamp_shapes() {
  shape_stamps_.clear();
  std::vector<std::uint64_t> ids{0};
  for (const StoredBody& body : bodies_.value) {
    std::uint64_t sum = 0;
    for (const StoredPart& part : body.parts) {
      sum = stamp(stamp(stamp(sum, static_cast<std::uint64_t>(part.kind)), part.size), part.pose);
      if (part.geometry != 0) sum = stamp(sum, head_.now.version(key_of(Kind::geometry, part.geometry - 1)));
    }
    shape_stamps_.push_back(sum);
    ids.push_back(body.id);
  }

  std::ranges::sort(ids);
  if (std::ranges::adjacent_find(ids) != ids.end()) head_.now.archive().refuse("two bodies have one id");
}

/// A layer whose lines were not kept falls back on the standard one, which draws from the details if there are any.
void ReplayLink::add_stored_layers() {
  for (const StoredLayer& stored : layers_.value) {
    if (std::ranges::find(added_layers_, stored.name) != added_layers_.end()) continue;
    const auto standard = std::ranges::find(debug_layers(), stored.name, &DebugLayer::name);
    const std::function<void(DebugLines&)> fallback = standard == debug_layers().end() ? nullptr : standard->draw;

    add_layer({stored.name, stored.color, [this, name = stored.name, fallback](DebugLines& out) {
                 const auto layer = std::ranges::find(layers_.value, name, &StoredLayer::name);
                 if (layer == layers_.value.end()) return;
                 if (!layer->kept && fallback) fallback(out);
                 append_all(out.lines, layer->lines.lines);
                 append_all(out.points, layer->lines.points);
                 append_all(out.labels, layer->lines.labels);
                 append_all(out.axes, layer->lines.axes);
               }});
    added_layers_.push_back(stored.name);
  }
}

void ReplayLink::scan() {
  for (std::size_t i = 0; i < bodies_.value.size(); ++i)
    report({Native(bodies_.value[i].id), shape_stamps_[i], 0, bodies_.value[i].motion}, poses_.value[i]);
}

Pose ReplayLink::earlier_pose(std::size_t index) const {
  if (head_.step_seconds == 0) return poses()[index];
  const std::vector<Pose>& earlier = earlier_poses_.get(head_.before, key(Kind::poses));

  std::size_t place = index;
  if (head_.before.version(key(Kind::bodies)) != bodies_.version) {
    if (earlier_bodies_.update(head_.before, key(Kind::bodies))) {
      earlier_places_.clear();
      for (const StoredBody& body : earlier_bodies_.value) earlier_places_.emplace(body.id, earlier_places_.size());
    }
    const auto found = earlier_places_.find(bodies_.value[index].id);
    place = found == earlier_places_.end() ? earlier.size() : found->second;
  }
  return place < earlier.size() ? earlier[place] : poses()[index];
}

std::span<const Vec3> ReplayLink::points(BodyId body, bool earlier) const {
  if (earlier && head_.step_seconds == 0) return {};
  const auto& all =
      earlier ? earlier_points_.get(head_.before, key(Kind::points)) : points_.get(head_.now, key(Kind::points));
  const auto found = std::ranges::find(all, static_cast<std::uint64_t>(body), &StoredPoints::body);
  return found == all.end() ? std::span<const Vec3>() : found->points;
}

std::span<const std::uint16_t> ReplayLink::pushes() const {
  const std::vector<std::uint16_t>& all = pushes_.get(head_.now, key(Kind::pushes));
  return all.size() == bodies().size() ? all : std::span<const std::uint16_t>();
}

Shape ReplayLink::shape(const Body& body) {
  Shape parts;
  for (const StoredPart& stored : bodies_.value[place_of(body)].parts) {
    Part& part = parts.emplace_back(Part{stored.kind, stored.size, stored.pose, nullptr, stored.material});
    if (stored.geometry == 0) continue;

    const Key table = key_of(Kind::geometry, stored.geometry - 1);
    part.geometry = share(head_.now.version(table), [&] {
      Geometry geometry;
      unpack(head_.now, table, geometry);
      return geometry;
    });
  }
  return parts;
}

VertexArray ReplayLink::vertices(const Body& body) const {
  const std::span<const Vec3> all = points(body.id);
  return {all.data(), all.size(), sizeof(Vec3)};
}

const StoredDetails* ReplayLink::details_of(const Body& body) const {
  const std::vector<StoredDetails>& all = details_.get(head_.now, key(Kind::details));
  return place_of(body) < all.size() ? &all[place_of(body)] : nullptr;
}

Dynamics ReplayLink::dynamics(const Body& body) const {
  if (const StoredDetails* details = details_of(body)) return details->dynamics;
  const Pose now = poses()[place_of(body)];
  const Pose earlier = earlier_pose(place_of(body));
  if (earlier == now) return {now.position};

  const auto seconds = static_cast<float>(head_.step_seconds);
  return {now.position, (now.position - earlier.position) / seconds,
          turn_between(earlier.rotation, now.rotation) / seconds};
}

BodyActivity ReplayLink::body_activity(const Body& body) const {
  const std::vector<std::uint8_t>& sleep = sleep_.get(head_.now, key(Kind::sleep));
  const StoredDetails* details = details_of(body);
  return {place_of(body) < sleep.size() && sleep[place_of(body)] != 0, details ? details->island : -1};
}

void ReplayLink::body_fields(const Body& body, std::vector<BodyField>& out) const {
  if (const StoredDetails* details = details_of(body)) append_all(out, details->fields);
}

void ReplayLink::list_contacts(std::vector<ContactPoint>& out) const {
  append_all(out, contacts_.get(head_.now, key(Kind::contacts)));
}

void WorldReplay::seek(std::size_t moment) {
  const Archive& archive = head_.now.archive();
  head_.now.seek(moment);
  head_.moment = archive.moment(moment);

  head_.step_seconds = 0;
  if (const std::size_t first = archive.find_step(head_.moment.step); first > 0) {
    head_.before.seek(first - 1);
    const bool same_run = head_.before.version(key_of(Kind::about)) == head_.now.version(key_of(Kind::about));
    if (same_run) head_.step_seconds = std::max(head_.moment.time - archive.moment(first - 1).time, 0.0);
  }

  try {
    if (about_.update(head_.now, key_of(Kind::about))) {
      links_.clear();
      if (about().worlds.size() > Capture::most_worlds) archive.refuse("it has too many worlds");
      for (const StoredWorld& world : about().worlds)
        links_.push_back(std::make_unique<ReplayLink>(world, links_.size(), head_));
    }
    for (const auto& link : links_) link->update();
  } catch (const Error& error) {
    // Half of one moment must not be mixed with another.
    links_.clear();
    about_ = {};
    if (error.code() == ErrorCode::bad_file || error.code() == ErrorCode::io) throw;
    archive.refuse(error.what());
  }
}

}  // namespace gimbal::link::recording
