#include "link_state.hpp"

#include <gimbal/support/fail.hpp>

#include <chrono>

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
  add_standard_layers();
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
  const auto start = std::chrono::steady_clock::now();
  advance(seconds);
  impl_->step_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  // The refresh writes every pose, so it can have any buffer of the right size.
  if (revision() == revision_before && earlier.size() == poses_.size()) poses_.swap(earlier);
  refresh();
}

void Link::refresh() {
  reported_ = 0;
  scan();
  if (reported_ < bodies_.size() || !impl_->taken.empty()) assign_ids();

  if (impl_->new_names.empty()) return;
  for (auto& [native, name] : impl_->new_names)
    if (const Body* body = find(native)) impl_->names[body->id] = std::move(name);
  impl_->new_names.clear();
  ++impl_->revision;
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
    if (self.natives_are_ids) body.id = BodyId{body.native.value};
    self.index_of_id[body.id] = index;

    const auto [entry, is_first] = self.index_of_native.try_emplace(body.native.value, index);
    if (!is_first && bodies_[entry->second].serial == body.serial) self.repeated = bodies_[entry->second].id;
    entry->second = index;
  }

  if (self.names.size() > 2 * bodies_.size())
    std::erase_if(self.names, [&](const auto& entry) { return !self.index_of_id.contains(entry.first); });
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

void Link::set_body_name(Native body, std::string name) { impl_->new_names.emplace_back(body, std::move(name)); }

std::string Link::body_name(const Body& body) const {
  const auto found = impl_->names.find(body.id);
  return found == impl_->names.end() ? std::string() : found->second;
}

void Link::add_engine_setting(EngineSetting setting) {
  if (setting.name.empty() || !setting.get || !setting.set || !(setting.min <= setting.max))
    fail(ErrorCode::invalid_argument, "the engine setting \"{}\" needs a name, a range, `get` and `set`", setting.name);
  std::erase_if(impl_->settings, [&](const EngineSetting& other) { return other.name == setting.name; });
  impl_->settings.push_back(std::move(setting));
}

std::span<const EngineSetting> Link::engine_settings() const { return impl_->settings; }
double Link::last_step_seconds() const { return impl_->step_seconds; }

void Link::set_world_origin(const std::array<double, 3>& origin) {
  if (!std::isfinite(origin[0] + origin[1] + origin[2]))
    throw Error(ErrorCode::not_finite, "a world's origin must be finite");
  impl_->origin = origin;
}

const std::array<double, 3>& Link::world_origin() const { return impl_->origin; }

Vec3 Link::from_world(double x, double y, double z) const {
  const std::array<double, 3>& origin = impl_->origin;
  return {static_cast<float>(x - origin[0]), static_cast<float>(y - origin[1]), static_cast<float>(z - origin[2])};
}

std::array<double, 3> Link::to_world(Vec3 point) const {
  return {impl_->origin[0] + point.x, impl_->origin[1] + point.y, impl_->origin[2] + point.z};
}

void detail::LinkAccess::take_natives_as_ids(Link& link) { link.impl_->natives_are_ids = true; }
BodyId detail::LinkAccess::repeated_body(const Link& link) { return link.impl_->repeated; }

VertexArray Link::vertices(const Body& /*body*/) const { return {}; }
void Link::apply_impulse(const Body& /*body*/, const Impulse& /*impulse*/) {}
std::optional<NativeHit> Link::cast(const Ray& /*ray*/, float /*reach*/) { return {}; }
void Link::move_vertex(const Body& /*body*/, std::size_t /*vertex*/, Vec3 /*velocity*/) {}
std::optional<Native> Link::add_ball(const Ball& /*ball*/, std::size_t /*slot*/) { return {}; }
bool Link::place_body(const Body& /*body*/, const Pose& /*pose*/) { return false; }
BodyActivity Link::body_activity(const Body& /*body*/) const { return {}; }
void Link::body_fields(const Body& /*body*/, std::vector<BodyField>& /*out*/) const {}
void Link::list_contacts(std::vector<ContactPoint>& /*out*/) const {}

Dynamics Link::dynamics(const Body& body) const { return {.center_of_mass = pose(body.id).position}; }

}  // namespace gimbal::link
