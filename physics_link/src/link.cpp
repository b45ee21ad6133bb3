#include "link_state.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::link {
namespace {

void check_one_each(const Link& link, const char* call, std::size_t count) {
  if (count == link.bodies().size()) return;
  fail(ErrorCode::invalid_argument, "{} was given {} elements, but the {} world has {} bodies", call, count,
       link.engine(), link.bodies().size());
}

}  // namespace

Link::Link(std::string engine, Axis up) : impl_(std::make_unique<Impl>()) {
  impl_->engine = std::move(engine);
  impl_->up = up;
}

Link::~Link() = default;

const std::string& Link::engine() const { return impl_->engine; }
Axis Link::up() const { return impl_->up; }
std::uint64_t Link::revision() const { return impl_->revision; }

void Link::step(float seconds) {
  std::vector<Pose> unwanted;
  step(seconds, unwanted);
}

void Link::step(float seconds, std::vector<Pose>& earlier) {
  if (!(seconds > 0) || !std::isfinite(seconds))
    fail(ErrorCode::invalid_argument, "a step must last a positive time, not {} s", seconds);

  const std::uint64_t revision_before = revision();
  if (impl_->grab) pull(seconds);
  advance(seconds);

  // The refresh writes every pose, so it can have any buffer of the right size.
  if (revision() == revision_before && earlier.size() == poses_.size()) poses_.swap(earlier);
  refresh();
}

void Link::refresh() {
  reported_ = 0;
  scan();
  if (reported_ < bodies_.size() || !impl_->taken.empty()) assign_ids();
}

void Link::note_change(const BodyState& state) {
  ++impl_->revision;
  if (reported_ == bodies_.size()) {
    bodies_.emplace_back();
    poses_.emplace_back();
  }

  Body& body = bodies_[reported_];
  if (body.id != BodyId::none && body.native == state.native && body.serial == state.serial) {
    body = {state, body.id};
    return;
  }

  if (body.id != BodyId::none) impl_->displaced[body.native.value] = body;
  body = {state, BodyId::none};
  impl_->taken.push_back(reported_);
}

// The work is in proportion to the number of bodies that moved in the list, however many stayed.
void Link::assign_ids() {
  Impl& self = *impl_;
  ++self.revision;
  for (const Body& body : bodies().subspan(reported_)) self.displaced[body.native.value] = body;
  bodies_.resize(reported_);
  poses_.resize(reported_);

  for (const auto& [native, body] : self.displaced) {
    self.index_of_id.erase(body.id);
    self.index_of_native.erase(native);
  }

  for (const std::size_t index : self.taken) {
    if (index >= bodies_.size() || bodies_[index].id != BodyId::none) continue;  // Left by a scan that threw.
    Body& body = bodies_[index];
    const auto before = self.displaced.extract(body.native.value);
    const bool known = before && before.mapped().serial == body.serial && before.mapped().id != BodyId::none;
    body.id = known ? before.mapped().id : BodyId{++self.last_id};
    self.index_of_id[body.id] = index;
    self.index_of_native[body.native.value] = index;
  }
  self.displaced.clear();
  self.taken.clear();
}

const Body* Link::find(BodyId id) const {
  const auto found = impl_->index_of_id.find(id);
  return found == impl_->index_of_id.end() ? nullptr : &bodies_[found->second];
}

const Body* Link::find(Native native) const {
  const auto found = impl_->index_of_native.find(native.value);
  return found == impl_->index_of_native.end() ? nullptr : &bodies_[found->second];
}

const Pose& Link::pose(BodyId id) const {
  if (const Body* body = find(id)) return poses_[body - bodies_.data()];
  fail(ErrorCode::invalid_handle, "body {} is not in the {} world", static_cast<std::uint64_t>(id), engine());
}

std::uint64_t Link::state_hash() const {
  std::uint64_t hash = bodies_.size();
  for (std::size_t i = 0; i < bodies_.size(); ++i) {
    hash = stamp(hash, poses_[i]);
    if (bodies_[i].motion != Motion::deforming) continue;
    const VertexArray points = vertices(bodies_[i]);
    for (std::size_t k = 0; k < points.count; ++k) hash = stamp(hash, points[k]);
  }
  return hash;
}

std::shared_ptr<const Geometry> Link::share(std::uint64_t key, const std::function<Geometry()>& make) {
  auto& geometries = impl_->geometries;
  if (geometries.size() >= impl_->geometries_at_next_sweep) {
    std::erase_if(geometries, [](const auto& entry) { return entry.second.expired(); });
    impl_->geometries_at_next_sweep = 2 * geometries.size() + 64;
  }
  if (auto known = geometries[key].lock()) return known;
  auto made = std::make_shared<const Geometry>(make());
  geometries[key] = made;
  return made;
}

void Link::read_dynamics(std::span<Dynamics> out) const {
  check_one_each(*this, "read_dynamics", out.size());
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = dynamics(bodies_[i]);
}

void Link::apply_impulses(std::span<const Impulse> impulses) {
  check_one_each(*this, "apply_impulses", impulses.size());
  for (std::size_t i = 0; i < impulses.size(); ++i) {
    if (std::isfinite(dot(impulses[i].linear, {1, 1, 1}) + dot(impulses[i].angular, {1, 1, 1}))) continue;
    fail(ErrorCode::not_finite, "impulse {} is not finite, so none was applied", i);
  }
  for (std::size_t i = 0; i < impulses.size(); ++i)
    if (impulses[i].linear != Vec3{} || impulses[i].angular != Vec3{}) apply_impulse(bodies_[i], impulses[i]);
}

void Link::debug_lines(DebugKind kind, DebugLines& out) {
  refresh();
  if (kind != DebugKind::centers_of_mass) return draw(kind, out);
  for (std::size_t i = 0; i < bodies_.size(); ++i)
    if (bodies_[i].motion == Motion::dynamic) out.mark({dynamics(bodies_[i]).center_of_mass, poses_[i].rotation}, 0.2F);
}

VertexArray Link::vertices(const Body& /*body*/) const { return {}; }
void Link::apply_impulse(const Body& /*body*/, const Impulse& /*impulse*/) {}
std::optional<NativeHit> Link::cast(const Ray& /*ray*/, float /*reach*/) { return {}; }
void Link::move_vertex(const Body& /*body*/, std::size_t /*vertex*/, Vec3 /*velocity*/) {}
std::optional<Native> Link::add_ball(const Ball& /*ball*/, std::size_t /*slot*/) { return {}; }
void Link::draw(DebugKind /*kind*/, DebugLines& /*out*/) {}

Dynamics Link::dynamics(const Body& body) const { return {.center_of_mass = pose(body.id).position}; }

}  // namespace gimbal::link
