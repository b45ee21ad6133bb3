#include "debugger.hpp"

#include <fmt/ranges.h>

namespace gimbal::sandbox::detail {
namespace {

link::Link* link_in(link::Mirror* mirror) { return &mirror->link(); }
link::Link* link_in(const std::unique_ptr<link::recording::ReplayLink>& link) { return link.get(); }

}  // namespace

Debugger::Debugger(const Options& options, ViewState& view, bool windowed)
    : recordings(options, view, windowed), view_(view), windowed_(windowed), wanted_selection_(options.select) {
  if (!options.replay.empty()) timeline.open(options.replay, options.compare);
}

template <class Links> void Debugger::see(const Links& links, std::uint64_t version, std::uint64_t step, double time) {
  if (std::exchange(sight_.version, version) != version) outlines_.clear();
  sight_.step = step;
  sight_.time = time;
  sight_.bodies = 0;
  sight_.step_seconds = 0;
  sight_.links.clear();

  for (const auto& each : links) {
    const link::Link& link = *sight_.links.emplace_back(link_in(each));
    sight_.bodies += link.bodies().size();
    sight_.step_seconds += link.last_step_seconds();
    for (const link::DebugLayer& layer : link.debug_layers())
      if (std::ranges::count(layers_, layer.name, &std::pair<std::string, Color>::first) == 0)
        layers_.emplace_back(layer.name, layer.color);
  }
}

void Debugger::see_present(Session& session) {
  past_scene_ = nullptr;
  see(session.mirrors, 2 * session.around.worlds_version, session.steps, session.time);
}

void Debugger::follow(Session& session) {
  if (timeline.file()) return;
  if (std::exchange(worlds_version_, session.around.worlds_version) == session.around.worlds_version) {
    if (recordings.history() || !timeline.archive()) return;
    inspector.forget_past();
    return timeline.use_history(nullptr);
  }

  hand_.let_go(session.around.controls, session.mirrors);
  hand_ = {};
  watchdog_ = {};
  shapes_.reset();
  layers_.clear();
  inspector.forget_past();
  timeline.use_history(nullptr);
  see_present(session);

  recordings.begin_run(session);
  timeline.use_history(recordings.history());
}

void Debugger::check_layers(std::span<const std::string> names) const {
  std::vector<std::string_view> known{"wireframe", "timings"};
  for (const auto& [name, label] : standard_layers) known.push_back(name);
  for (const auto& [name, color] : layers_)
    if (std::ranges::count(known, name) == 0) known.push_back(name);

  for (const std::string& name : names)
    if (std::ranges::count(known, name) == 0)
      throw UsageError(fmt::format("--show takes {}, not \"{}\"", fmt::join(known, ", "), name));
}

void Debugger::use_hand(Session& session) {
  if (past_scene_) hand_.let_go(session.around.controls, session.mirrors);
  if (hand_.update(session.around.controls, sight_, past_scene_ ? Mirrors() : session.mirrors, view_.paused))
    inspector.select(hand_.clicked);

  const std::optional<BodyRef>& selection = inspector.selection();
  const bool is_live = selection && selection->world < session.mirrors.size();
  session.selection = is_live ? Selection{session.mirrors[selection->world], selection->id} : Selection{};
}

void Debugger::before_step(Session& session) {
  follow(session);
  recordings.before_step(session);
}

bool Debugger::after_step(Session& session, float seconds) {
  follow(session);
  recordings.after_step(session, seconds);
  see_present(session);

  const bool stopped = watch(session) || (view_.run_to && session.steps >= *view_.run_to);
  if (stopped) view_.run_to.reset();
  view_.paused |= stopped;
  return !stopped;
}

/// Returns whether to pause, which a headless run never does.
bool Debugger::watch(Session& session) {
  const std::optional<Fault> fault = watchdog_.check(sight_, view_);
  if (!fault || (first_fault && !windowed_)) return false;
  if (!first_fault) first_fault = fault;

  session.around.notices.post(Notice::Level::warning, fault->message, windowed_);
  if (windowed_) inspector.select(fault->body);
  return windowed_;
}

void Debugger::look(Session& session) {
  follow(session);
  if (timeline.is_in_past()) {
    sight_.links.clear();  // A load that fails may leave none.
    link::recording::Player& player = timeline.load(session.around.devices.render);
    const link::recording::Moment& moment = player.worlds.moment();
    past_scene_ = &player.scene;
    see(player.worlds.links(), 2 * (worlds_version_.value_or(0) + player.worlds.about().run) + 1, moment.step,
        moment.time);
    if (timeline.file() && std::exchange(watched_step_, moment.step) != moment.step) view_.paused |= watch(session);
  } else {
    // The frame's callbacks may have removed bodies.
    if (inspector.selection() || !wanted_selection_.empty() || view_.shapes != ShapeStyle::off ||
        view_.shows("wireframe"))
      for (link::Mirror* mirror : session.mirrors) mirror->link().refresh();
    see_present(session);
  }

  if (!wanted_selection_.empty()) select_by_name();
  inspector.update(sight_, timeline.archive());
}

/// The body may not be there yet, so this looks at each frame until it is.
void Debugger::select_by_name() {
  for (std::size_t world = 0; world < sight_.links.size(); ++world)
    for (const link::Body& body : sight_.links[world]->bodies()) {
      if (sight_.links[world]->body_name(body) != wanted_selection_ &&
          std::to_string(static_cast<std::uint64_t>(body.id)) != wanted_selection_)
        continue;
      wanted_selection_.clear();
      return inspector.select(BodyRef{world, body.id});
    }
}

void Debugger::end_frame(Session& session) {
  recordings.end_frame(session);
  follow(session);  // In case the history has failed.
}

void Debugger::annotate(Session& session) {
  if (!ShapeView::is_wanted(view_) || (shapes_ && !shapes_->suits(sight_, view_))) shapes_.reset();
  if (ShapeView::is_wanted(view_)) {
    if (!shapes_) shapes_ = std::make_unique<ShapeView>(sight_, view_);
    shapes_->show(past_scene_ ? *past_scene_ : session.scene);
  }

  render::DebugDraw& into = scene(session).debug;
  if (view_.shapes == ShapeStyle::hidden_line) {
    into.hidden_opacity = 0;
    into.surface_margin = 0.004F;
  }
  draw_outlines(into);

  for (link::Link* link : sight_.links)
    for (const std::string& name : view_.shown) {
      lines_.clear();
      if (const link::DebugLayer* layer = link->draw_layer(name, lines_))
        link::detail::draw_lines(lines_, *layer, link::detail::upright_for(link->up()), into);
    }
  draw_other_recording(into);
  draw_selection(into);
}

void Debugger::draw_outlines(render::DebugDraw& into) {
  outlines_.resize(sight_.links.size());
  const bool hidden_line = view_.shapes == ShapeStyle::hidden_line;
  if (hidden_line || view_.shapes == ShapeStyle::wire || view_.shows("wireframe"))
    for (std::size_t world = 0; world < sight_.links.size(); ++world)
      for (const link::Body& body : sight_.links[world]->bodies())
        outlines_[world].draw(*sight_.links[world], body, rgb(hidden_line ? 0x16181d : 0x00a84a), 1.2F, into);
}

void Debugger::draw_selection(render::DebugDraw& into) {
  const std::optional<BodyRef>& selection = inspector.selection();
  if (const link::Body* body = selection ? sight_.find(*selection) : nullptr)
    for (const auto& [color, width] : {std::pair(rgb(0x101010), 4.F), {rgb(0xfff04a), 2.F}})
      outlines_[selection->world].draw(*sight_.links[selection->world], *body, color, width, into);
}

/// Only the bodies that are elsewhere in it, so that a difference can be seen to spread.
void Debugger::draw_other_recording(render::DebugDraw& into) {
  const link::recording::WorldReplay* other = timeline.other();
  if (!other) return;
  if (std::exchange(other_run_, other->about().run) != other->about().run) other_outlines_.clear();
  other_outlines_.resize(other->links().size());

  for (std::size_t world = 0; world < other->links().size(); ++world) {
    link::Link& link = *other->links()[world];
    for (const link::Body& body : link.bodies()) {
      const bool same = sight_.find({world, body.id}) && sight_.links[world]->pose(body.id) == link.pose(body.id);
      if (!same || body.motion == link::Motion::deforming)
        other_outlines_[world].draw(link, body, rgb(0xff1fd2), 1.5F, into);
    }
  }
}

render::Scene& Debugger::scene(Session& session) {
  return shapes_ ? shapes_->scene : past_scene_ ? *past_scene_ : session.scene;
}

void Debugger::release_devices() {
  shapes_.reset();
  timeline.release_device();
}

std::optional<Vec3> Debugger::followed_point(Session& session) const {
  const std::optional<BodyRef>& body = inspector.selection() ? inspector.selection() : hand_.last_held;
  if (!body || !sight_.find(*body)) return {};
  const link::Link& link = *sight_.links[body->world];
  if (past_scene_) return link::detail::upright_for(link.up()) * link.pose(body->id).position;
  return session.mirrors[body->world]->pose(body->id).position;
}

}  // namespace gimbal::sandbox::detail
