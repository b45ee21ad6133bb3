#include "mirror_state.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::link {

Mirror::Mirror(Link& link, render::Scene& scene) : impl_(std::make_unique<Impl>(link, scene)) {}
Mirror::Mirror(Mirror&&) noexcept = default;
Mirror& Mirror::operator=(Mirror&&) noexcept = default;
Mirror::~Mirror() = default;

Link& Mirror::link() const { return *impl_->link; }
Quat Mirror::upright() const { return impl_->upright; }

int Mirror::advance(double seconds) {
  if (!(seconds >= 0) || !std::isfinite(seconds))
    fail(ErrorCode::invalid_argument, "the time that passes must be 0 or more, not {} s", seconds);
  if (!(step_seconds > 0)) fail(ErrorCode::invalid_argument, "step_seconds must be positive, not {}", step_seconds);

  // The slack makes a frame of 1.0 / 60 s take one step of 1.0F / 60 s, which is a little longer.
  constexpr double slack = 1e-4;
  const double due = (impl_->unstepped_seconds + seconds) / step_seconds;
  const double whole = std::floor(due + slack);
  const double blend = due - whole < slack ? 0 : due - whole;
  impl_->unstepped_seconds = whole > 0 ? blend * step_seconds : impl_->unstepped_seconds + seconds;

  const int steps = static_cast<int>(std::min<double>(whole, std::max(max_steps, 0)));
  for (int i = 0; i < steps; ++i) step(step_seconds);
  show(static_cast<float>(blend));
  return steps;
}

void Mirror::step(float seconds) {
  impl_->begin_step();
  impl_->step_link(seconds);
  impl_->end_step();
}

void Mirror::show(float blend) {
  if (!(blend >= 0 && blend <= 1))
    fail(ErrorCode::invalid_argument, "a blend runs from 0 to 1, and {} does not", blend);
  impl_->show(blend);
}

void Mirror::set_look(Native body, Look look) { impl_->requests.push_back({body, BodyId::none, std::move(look)}); }
void Mirror::set_look(BodyId body, Look look) {
  if (body != BodyId::none) impl_->requests.push_back({{}, body, std::move(look)});
}

void Mirror::set_material(std::uint32_t part_material, render::MaterialId material) {
  impl_->looks.part_materials[part_material] = material;
  impl_->rebuild_all = true;
}

Pose Mirror::pose(Native body) {
  if (!link().find(body)) link().refresh();
  if (const Body* found = link().find(body)) return pose(found->id);
  fail(ErrorCode::invalid_handle, "no body of the {} world is named {:#x}", link().engine(), body.value);
}

Pose Mirror::pose(BodyId body) {
  impl_->catch_up();
  return impl_->shown_pose(&link().pose(body) - link().poses().data());
}

render::Actor* Mirror::actor(Native body) {
  impl_->catch_up();
  const Body* found = link().find(body);
  return found ? impl_->actor(found - link().bodies().data()) : nullptr;
}

std::optional<Hit> Mirror::ray_cast(const Ray& ray) {
  const Quat to_engine = inverse(upright());
  const std::optional<Hit> hit = link().ray_cast({to_engine * ray.origin, to_engine * ray.direction});
  if (!hit) return {};
  return Hit{hit->body, upright() * hit->point, upright() * hit->normal, hit->distance};
}

std::optional<Hit> Mirror::grab(const Ray& ray) {
  const std::optional<Hit> hit = ray_cast(ray);
  if (!hit || !link().grab(hit->body, inverse(upright()) * hit->point)) return {};
  impl_->grab_distance = hit->distance;
  impl_->grab_target = hit->point;
  return hit;
}

void Mirror::drag(const Ray& ray) {
  if (!impl_->grab_distance) return;
  const Vec3 target = ray.origin + normalize(ray.direction) * *impl_->grab_distance;
  link().drag(inverse(upright()) * target);
  impl_->grab_target = target;
}

void Mirror::release() {
  link().release();
  impl_->grab_distance.reset();
}

BodyId Mirror::throw_ball(const Ball& ball) {
  const Quat to_engine = inverse(upright());
  const BodyId id = link().throw_ball({to_engine * ball.position, to_engine * ball.velocity, ball.radius, ball.mass});
  set_look(id, {.color = rgb(0x39424e)});
  return id;
}

void Mirror::draw(DebugKind kind) {
  constexpr std::array<std::string_view, 4> names{"contacts", "joints", "bounds", "centers"};
  draw_layer(names.at(static_cast<std::size_t>(kind)));
}

void Mirror::draw_layer(std::string_view name) {
  impl_->lines.clear();
  if (const DebugLayer* layer = link().draw_layer(name, impl_->lines))
    detail::draw_lines(impl_->lines, *layer, upright(), impl_->scene->debug);
}

void Mirror::draw_grab() {
  if (!impl_->grab_distance) return;
  link().refresh();
  const std::optional<Vec3> held = link().grabbed_point();
  if (!held) return;
  impl_->scene->debug.line(upright() * *held, impl_->grab_target, {}, 2);
  impl_->scene->debug.point(upright() * *held, {}, 9);
}

namespace detail {

void MirrorAccess::begin_step(Mirror& mirror) { mirror.impl_->begin_step(); }
void MirrorAccess::step_link(Mirror& mirror, float seconds) { mirror.impl_->step_link(seconds); }
void MirrorAccess::end_step(Mirror& mirror) { mirror.impl_->end_step(); }
void MirrorAccess::list_pieces(const Mirror& mirror, std::vector<BodyPiece>& out) { mirror.impl_->list_pieces(out); }

void draw_lines(const DebugLines& lines, const DebugLayer& layer, Quat upright, render::DebugDraw& into) {
  const float width = layer.name == "bounds" ? 1 : 2;
  for (const auto& [from, to] : lines.lines) into.line(upright * from, upright * to, layer.color, width);
  for (const Vec3 point : lines.points) into.point(upright * point, layer.color, 7);
  for (const auto& [at, text] : lines.labels) into.text(upright * at, text, layer.color);

  for (const auto& [pose, size] : lines.axes) {
    const Pose frame = Pose{{}, upright} * pose;
    into.line(frame.position, frame * Vec3{size, 0, 0}, {1, 0.03F, 0.03F}, width);
    into.line(frame.position, frame * Vec3{0, size, 0}, {0.03F, 0.8F, 0.03F}, width);
    into.line(frame.position, frame * Vec3{0, 0, size}, {0.03F, 0.15F, 1}, width);
  }
}

}  // namespace detail
}  // namespace gimbal::link
