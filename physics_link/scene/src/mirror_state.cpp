#include "mirror_state.hpp"

#include "../../src/lanes.hpp"

#include <gimbal/support/parallel.hpp>

namespace gimbal::link {
namespace {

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

Quat detail::upright_for(Axis up) {
  return inverse(turn_y_to({up == Axis::x ? 1.F : 0, up == Axis::y ? 1.F : 0, up == Axis::z ? 1.F : 0}));
}

Mirror::Impl::Impl(Link& world, render::Scene& into)
    : link(world, "the mirror's link has been destroyed; keep it for as long as the mirror"),
      scene(into, "the mirror's scene has been destroyed or replaced"),
      looks(scene),
      upright(detail::upright_for(world.up())) {}

Mirror::Impl::~Impl() {
  if (!scene) return;
  for (BodyDrawing& drawing : drawings_) remove_drawing(drawing);
  for (BodyDrawing& drawing : leaving_) remove_drawing(drawing);
}

void Mirror::Impl::begin_step() {
  if (revision_ != link->revision()) catch_up();
  for (const std::size_t index : with_extras_)
    drawings_[index].extras->earlier_points = drawings_[index].extras->points;
}

void Mirror::Impl::end_step() {
  follow();
  just_stepped_ = true;
}

void Mirror::Impl::catch_up() {
  if (revision_ == link->revision() && requests.empty() && !rebuild_all) return;
  link->refresh();
  follow();
}

// The engine is asked for shapes and points only here, straight after a refresh, when every body is known to be alive.
void Mirror::Impl::follow() {
  if (revision_ == link->revision() && requests.empty() && !rebuild_all) return read_points();
  revision_.reset();  // So that if a shape is refused, the next call takes up the rest.
  with_extras_.clear();
  reorder();
  for (Request& request : requests) {
    const Body* body = request.id == BodyId::none ? link->find(request.native) : link->find(request.id);
    if (!body) continue;
    BodyDrawing& drawing = drawings_[body - link->bodies().data()];
    drawing.look = std::make_unique<Look>(std::move(request.look));
    drawing.built = false;
  }

  requests.clear();
  if (std::exchange(rebuild_all, false))
    for (BodyDrawing& drawing : drawings_) drawing.built = false;
  for (std::size_t i = 0; i < drawings_.size(); ++i) {
    if (!drawings_[i].built) build_drawing(i);
    instances_[i] = drawings_[i].instance;
    if (drawings_[i].extras) with_extras_.push_back(i);
  }

  for (BodyDrawing& drawing : leaving_) remove_drawing(drawing);
  leaving_.clear();
  read_points();
  revision_ = link->revision();
}

void Mirror::Impl::reorder() {
  const std::span<const Body> bodies = link->bodies();
  std::unordered_map<BodyId, std::pair<BodyDrawing, Pose>> moved;
  for (std::size_t i = 0; i < drawings_.size(); ++i) {
    const BodyId id = drawings_[i].body.id;
    if (i >= bodies.size() || id != bodies[i].id) moved[id] = {std::exchange(drawings_[i], {}), earlier_[i]};
  }

  drawings_.resize(bodies.size());
  instances_.resize(bodies.size());
  earlier_.resize(bodies.size());
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    BodyDrawing& drawing = drawings_[i];
    if (drawing.body.id == BodyId::none) {
      earlier_[i] = link->poses()[i];
      if (auto known = moved.extract(bodies[i].id)) std::tie(drawing, earlier_[i]) = std::move(known.mapped());
    }
    if (static_cast<const BodyState&>(drawing.body) != static_cast<const BodyState&>(bodies[i])) drawing.built = false;
    drawing.body = bodies[i];
  }
  for (auto& [id, gone] : moved) leaving_.push_back(std::move(gone.first));
}

void Mirror::Impl::build_drawing(std::size_t index) {
  BodyDrawing& drawing = drawings_[index];
  const Body& body = link->bodies()[index];
  if (drawing.instance || drawing.extras)
    leaving_.push_back({.instance = std::exchange(drawing.instance, {}), .extras = std::move(drawing.extras)});
  drawing.built = true;

  const Look look = drawing.look ? *drawing.look : Look{};
  if (look.hidden) return;
  if (look.model) {
    drawing.extras = std::make_unique<Extras>(Extras{.actor_look = look, .actor = looks.add_actor(*look.model)});
    drawing.extras->actor->set_color(look.color.value_or(Color{}));
    return;
  }

  const Shape shape = link->shape(body);
  const Pose placed = Pose{{}, upright} * link->poses()[index];
  if (shape.size() == 1 && shape[0].pose == Pose{} && body.motion != Motion::deforming) {
    drawing.instance = looks.add(body, shape[0], placed, look);
    return;
  }

  drawing.extras = std::make_unique<Extras>();
  for (const Part& part : shape)
    if (const render::InstanceId instance = looks.add(body, part, placed * part.pose, look))
      drawing.extras->pieces.push_back({instance, part.pose});
}

void Mirror::Impl::remove_drawing(BodyDrawing& drawing) {
  if (drawing.instance) looks.remove(drawing.instance);
  if (!drawing.extras) return;
  for (const Piece& piece : drawing.extras->pieces) looks.remove(piece.instance);
  if (drawing.extras->actor) looks.remove_actor(*drawing.extras->actor_look.model, std::move(drawing.extras->actor));
}

void Mirror::Impl::read_points() {
  for (const std::size_t index : with_extras_) {
    Extras& extras = *drawings_[index].extras;
    if (drawings_[index].body.motion != Motion::deforming || extras.pieces.empty()) continue;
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
  return drawings_[index].extras ? drawings_[index].extras->actor.get() : nullptr;
}

void Mirror::Impl::list_pieces(std::vector<detail::BodyPiece>& out) const {
  for (const BodyDrawing& drawing : drawings_) {
    if (drawing.instance) out.push_back({drawing.instance, drawing.body.id});
    if (!drawing.extras) continue;
    bool deforms = drawing.body.motion == Motion::deforming;
    for (const Piece& piece : drawing.extras->pieces)
      out.push_back({piece.instance, drawing.body.id, piece.pose, std::exchange(deforms, false)});
  }
}

void Mirror::Impl::show(float at_blend) {
  if (std::exchange(just_stepped_, false)) {
    catch_up();
  } else {
    link->refresh();
    follow();
  }

  blend_ = at_blend;
  const std::span<const Pose> now = link->poses();
  render::Scene& into = *scene;
  gimbal::detail::for_ranges(instances_.size(), [&](std::size_t begin, std::size_t end) {
    std::array<Pose, 32> poses;  // So few that the reads of one group overlap the writes of the last.
    for (std::size_t first = begin; first < end; first += poses.size()) {
      const std::size_t count = std::min(poses.size(), end - first);
      blend_poses(&earlier_[first], &now[first], blend_, upright, std::span(poses).first(count));
      into.set_poses(std::span(instances_).subspan(first, count), std::span(poses).first(count));
    }
  });
  for (const std::size_t index : with_extras_) show_extras(index);
}

void Mirror::Impl::show_extras(std::size_t index) {
  const Extras& extras = *drawings_[index].extras;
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
