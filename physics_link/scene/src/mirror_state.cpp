#include "mirror_state.hpp"

#include "../../src/lanes.hpp"

namespace gimbal::link {
namespace {

Quat upright_for(Axis up) {
  return inverse(turn_y_to({up == Axis::x ? 1.F : 0, up == Axis::y ? 1.F : 0, up == Axis::z ? 1.F : 0}));
}

#ifdef GIMBAL_LINK_LANES
/// The same as `mix`, for four poses.
inline void blend_four(const Pose* earlier, const Pose* now, float blend, Pose* out) {
  using namespace lanes;
  const auto product = [&](int i) { return load(&earlier[i].rotation) * load(&now[i].rotation); };
  const auto [x, y, z, w] = transpose(product(0), product(1), product(2), product(3));
  const Floats cosine = (x + y) + (z + w);
  const float rest = 1 - blend;
  const Floats scale = 1 / sqrt(rest * rest + blend * blend + 2 * rest * blend * abs(cosine));
  const Floats from = rest * scale, to = copysign(blend * scale, cosine);
  const auto write = [&](int i, float from_share, float to_share) {
    // The position's fourth lane spills into the rotation, which is written after it.
    const Floats start = load(&earlier[i]);
    store(&out[i], start + (load(&now[i]) - start) * blend);
    store(&out[i].rotation, load(&earlier[i].rotation) * from_share + load(&now[i].rotation) * to_share);
  };
  write(0, from[0], to[0]);
  write(1, from[1], to[1]);
  write(2, from[2], to[2]);
  write(3, from[3], to[3]);
}
#endif

void blend_poses(const Pose* earlier, const Pose* now, float blend, Quat upright, std::span<Pose> out) {
  if (blend < 1) {
    std::size_t i = 0;
#ifdef GIMBAL_LINK_LANES
    for (; i + 4 <= out.size(); i += 4) {
      for (const Pose* poses : {earlier + i, now + i}) {
        prefetch(poses, 2048);
        prefetch(poses, 2048 + 64);
      }
      blend_four(earlier + i, now + i, blend, &out[i]);
    }
#endif
    for (; i < out.size(); ++i) out[i] = mix(earlier[i], now[i], blend);
  } else {
    std::copy_n(now, out.size(), out.begin());
  }
  if (upright == Quat{}) return;
  for (Pose& pose : out) pose = {upright * pose.position, upright * pose.rotation};
}

}  // namespace

Mirror::Impl::Impl(Link& world, render::Scene& into)
    : link(world, "the mirror's link has been destroyed; keep it for as long as the mirror"),
      scene(into, "the mirror's scene has been destroyed or replaced"),
      wardrobe(scene),
      upright(upright_for(world.up())) {}

Mirror::Impl::~Impl() {
  if (!scene) return;
  for (Figure& figure : figures_) undress(figure);
  for (Figure& figure : leaving_) undress(figure);
}

void Mirror::Impl::step(float seconds) {
  link->begin_step(seconds);
  if (revision_ != link->revision()) catch_up();
  for (const std::size_t index : with_extras_) figures_[index].extras->earlier_points = figures_[index].extras->points;
  link->advance(seconds);
  if (revision_ == link->revision()) link->poses_.swap(earlier_);  // Unless a callback of the engine refreshed it.
  link->refresh();
  follow();
  just_stepped_ = true;
}

void Mirror::Impl::catch_up() {
  if (revision_ == link->revision() && requests.empty() && !dress_all) return;
  link->refresh();
  follow();
}

// The engine is asked for shapes and points only here, straight after a refresh, when every body is known to be alive.
void Mirror::Impl::follow() {
  if (revision_ == link->revision() && requests.empty() && !dress_all) return read_points();
  revision_.reset();  // So that if a shape is refused, the next call takes up the rest.
  with_extras_.clear();
  reorder();
  for (Request& request : requests) {
    const Body* body = request.id == BodyId::none ? link->find(request.native) : link->find(request.id);
    if (!body) continue;
    Figure& figure = figures_[body - link->bodies().data()];
    figure.look = std::make_unique<Look>(std::move(request.look));
    figure.dressed = false;
  }
  requests.clear();
  if (std::exchange(dress_all, false))
    for (Figure& figure : figures_) figure.dressed = false;
  for (std::size_t i = 0; i < figures_.size(); ++i) {
    if (!figures_[i].dressed) dress(i);
    instances_[i] = figures_[i].instance;
    if (figures_[i].extras) with_extras_.push_back(i);
  }
  for (Figure& figure : leaving_) undress(figure);
  leaving_.clear();
  read_points();
  revision_ = link->revision();
}

void Mirror::Impl::reorder() {
  const std::span<const Body> bodies = link->bodies();
  std::unordered_map<BodyId, std::pair<Figure, Pose>> moved;
  for (std::size_t i = 0; i < figures_.size(); ++i) {
    const BodyId id = figures_[i].body.id;
    if (i >= bodies.size() || id != bodies[i].id) moved[id] = {std::exchange(figures_[i], {}), earlier_[i]};
  }
  figures_.resize(bodies.size());
  instances_.resize(bodies.size());
  earlier_.resize(bodies.size());
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    Figure& figure = figures_[i];
    if (figure.body.id == BodyId::none) {
      earlier_[i] = link->poses()[i];
      if (auto known = moved.extract(bodies[i].id)) std::tie(figure, earlier_[i]) = std::move(known.mapped());
    }
    if (static_cast<const BodyState&>(figure.body) != static_cast<const BodyState&>(bodies[i])) figure.dressed = false;
    figure.body = bodies[i];
  }
  for (auto& [id, gone] : moved) leaving_.push_back(std::move(gone.first));
}

void Mirror::Impl::dress(std::size_t index) {
  Figure& figure = figures_[index];
  const Body& body = link->bodies()[index];
  if (figure.instance || figure.extras)
    leaving_.push_back({.instance = std::exchange(figure.instance, {}), .extras = std::move(figure.extras)});
  figure.dressed = true;
  const Look look = figure.look ? *figure.look : Look{};
  if (look.hidden) return;
  if (look.model) {
    figure.extras = std::make_unique<Extras>(Extras{.actor_look = look, .actor = wardrobe.add_actor(*look.model)});
    figure.extras->actor->set_color(look.color.value_or(Color{}));
    return;
  }
  const Shape shape = link->shape(body);
  const Pose placed = Pose{{}, upright} * link->poses()[index];
  if (shape.size() == 1 && shape[0].pose == Pose{} && body.motion != Motion::deforming) {
    figure.instance = wardrobe.add(body, shape[0], placed, look);
    return;
  }
  figure.extras = std::make_unique<Extras>();
  for (const Part& part : shape)
    if (const render::InstanceId instance = wardrobe.add(body, part, placed * part.pose, look))
      figure.extras->pieces.push_back({instance, part.pose});
}

void Mirror::Impl::undress(Figure& figure) {
  if (figure.instance) wardrobe.remove(figure.instance);
  if (!figure.extras) return;
  for (const Piece& piece : figure.extras->pieces) wardrobe.remove(piece.instance);
  if (figure.extras->actor) wardrobe.remove_actor(*figure.extras->actor_look.model, std::move(figure.extras->actor));
}

void Mirror::Impl::read_points() {
  for (const std::size_t index : with_extras_) {
    Extras& extras = *figures_[index].extras;
    if (figures_[index].body.motion != Motion::deforming || extras.pieces.empty()) continue;
    const VertexArray points = link->vertices(link->bodies()[index]);
    extras.points.resize(points.count);
    for (std::size_t i = 0; i < points.count; ++i) extras.points[i] = points[i];
    if (extras.earlier_points.size() != points.count) extras.earlier_points = extras.points;
  }
}

Pose Mirror::Impl::shown_pose(std::size_t index) const {
  Pose pose;
  blend_poses(&earlier_[index], &link->poses()[index], blend_, upright, {&pose, 1});
  return pose;
}

render::Actor* Mirror::Impl::actor(std::size_t index) const {
  return figures_[index].extras ? figures_[index].extras->actor.get() : nullptr;
}

void Mirror::Impl::show(float at_blend) {
  if (std::exchange(just_stepped_, false)) {
    catch_up();
  } else {
    link->refresh();
    follow();
  }
  blend_ = at_blend;
  std::array<Pose, 32> poses;  // So few that the reads of one group overlap the writes of the last.
  const std::span<const Pose> now = link->poses();
  render::Scene& into = *scene;
  for (std::size_t first = 0; first < instances_.size(); first += poses.size()) {
    const std::size_t count = std::min(poses.size(), instances_.size() - first);
    blend_poses(&earlier_[first], &now[first], blend_, upright, std::span(poses).first(count));
    into.set_poses(std::span(instances_).subspan(first, count), std::span(poses).first(count));
  }
  for (const std::size_t index : with_extras_) show_extras(index);
}

void Mirror::Impl::show_extras(std::size_t index) {
  const Extras& extras = *figures_[index].extras;
  const Pose pose = shown_pose(index);
  for (const Piece& piece : extras.pieces) scene->set_pose(piece.instance, pose * piece.pose);
  if (extras.actor) extras.actor->place(pose * extras.actor_look.model_pose, extras.actor_look.model_scale);
  if (extras.points.empty()) return;
  blended_points_.resize(extras.points.size());
  for (std::size_t i = 0; i < extras.points.size(); ++i)
    blended_points_[i] = mix(extras.points[i], extras.earlier_points[i], 1 - blend_);
  scene->set_vertices(scene->get(extras.pieces[0].instance).mesh, blended_points_);
}

}  // namespace gimbal::link
