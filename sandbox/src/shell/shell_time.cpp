// How time passes in the shell: in the present, in the history, or in a file.
#include "shell.hpp"

#include <fmt/format.h>
#include <gimbal/hal/trace.hpp>

namespace gimbal::sandbox::detail {
namespace {

constexpr double forever = std::numeric_limits<double>::infinity();

std::string describe_difference(const link::recording::Difference& difference) {
  using Cause = link::recording::Difference::Cause;
  const std::string body = describe_body(difference.body, difference.name);
  std::string how = fmt::format("{} ends the step elsewhere, {:.3g} away", body, difference.distance);
  if (difference.cause == Cause::worlds) how = "they have different numbers of worlds";
  if (difference.cause == Cause::presence) how = fmt::format("only one has {}", body);
  if (difference.cause == Cause::motion) how = fmt::format("{} goes into the step with another velocity or mass", body);
  if (difference.cause == Cause::vertices)
    how = fmt::format("the vertices of {} differ, by up to {:.3g}", body, difference.distance);
  return fmt::format("The recordings part at step {}: {}.", difference.step, how);
}

}  // namespace

void Shell::start_replay(const Options& options) {
  Timeline& timeline = debugger.timeline;
  session_ = std::make_unique<Session>(nullptr, around_);
  if (timeline.file()->cut_short())
    around_.notices.post(Notice::Level::warning, fmt::format("{} was cut short, and plays up to step {}",
                                                             options.replay, timeline.range().second));

  if (const auto& difference = timeline.difference()) {
    around_.notices.post(Notice::Level::news, describe_difference(*difference), true);
    debugger.inspector.select(BodyRef{difference->world, difference->body});
    if (!view.run_to && !options.lockstep) view.run_to = difference->step;
  } else if (timeline.compares()) {
    around_.notices.post(Notice::Level::news, "The recordings are the same, bit for bit, as far as both go.", true);
  }

  // The first moment names the demo, and says which layers were on.
  const link::recording::Player& player = timeline.load(around_.devices.render);
  name_ = player.worlds.about().title;
  summary_ = player.worlds.about().summary;
  for (const auto& link : player.worlds.links())
    for (const link::recording::StoredLayer& layer : link->stored_layers())
      if (layer.shown) view.show(layer.name, true);

  first_view_ = static_cast<render::Camera&>(session_->camera) = player.camera.value;
  debugger.look(*session_);
  if (platform_) platform_->set_title(fmt::format("{} - Gimbal", options.replay));
}

/// A step that is not in the history is run to, from the start if it has gone by.
void Shell::go_to_step(std::uint64_t step) {
  Timeline& timeline = debugger.timeline;
  const auto [first, last] = timeline.range();
  const bool is_kept =
      timeline.file() || (timeline.archive() && step >= first && step <= last) || step == session_->steps;
  if (!is_kept && step < session_->steps) restart_with({});

  debugger.follow(*session_);
  timeline.seek_step(step);
  view.paused = is_kept || step == 0;
  view.run_to = view.paused ? std::nullopt : std::optional(step);
}

/// Holding O repeats it, as a key does in text.
int Shell::steps_by_hand(double seconds, int asked) {
  constexpr double delay = 0.35, interval = 1.0 / 30;
  if (!step_key_seconds_ || asked != 0) return asked;
  *step_key_seconds_ += seconds;
  if (*step_key_seconds_ < delay) return 0;
  *step_key_seconds_ = delay - interval;
  return around_.controls.input().down(Key::shift) ? -1 : 1;
}

void Shell::simulate(double seconds, int steps, bool draw) {
  const hal::Trace::Span span("simulate");
  Session& session = *session_;
  around_.controls.update(std::min(seconds, 0.1), display_, session.camera);
  if (session.is_stepping()) return;

  debugger.follow(session);
  debugger.use_hand(session);
  steps = steps_by_hand(seconds, steps);
  view.paused |= steps != 0;
  if (view.paused) view.run_to.reset();

  // A world that is slower than real time slows down, so that the window stays lively. A video takes the time it needs.
  const bool real_time = platform_ && video_path_.empty();
  if (platform_) seconds = real_time ? std::min(seconds, 0.1) : fixed_frame_seconds;

  double passed = view.paused ? 0 : seconds * view.speed;
  if (debugger.timeline.is_in_past() || steps < 0) {
    move_through_past(passed, steps);
    if (!draw) return;
    if (!debugger.timeline.is_in_past() && !halted_) session.finish_frame(0);
  } else if (!halted_) {
    passed = move_through_present(passed, steps > 0, real_time);
    if (session.is_stepping()) return;
    session.finish_frame(passed);
  }

  if (halted_) session.scene.debug.clear();
  debugger.look(session);
  move_camera(view.paused ? seconds : passed);
  if (!debugger.timeline.is_in_past() && !halted_) end_present_frame(draw);
  if (draw) debugger.annotate(session);
}

/// Returns the simulated time that passed.
double Shell::move_through_present(double seconds, bool single_step, bool real_time) {
  Session& session = *session_;
  if (view.run_to && *view.run_to <= session.steps) {
    view.run_to.reset();
    view.paused = true;
  }

  const bool hurries = real_time && view.run_to;
  const bool is_even = !single_step && !hurries && !session.has_just_stepped();
  const double budget = !real_time ? forever : session.around.threaded ? 0.012 : 0.04;
  if (single_step)
    session.single_step(budget);
  else if (view.paused)
    session.stand_still();
  else
    session.advance(hurries ? 3600 : seconds, budget);

  if (session.is_stepping()) return 0;
  const double before = std::exchange(session.time_at_last_frame, session.time);
  return is_even && !view.paused ? seconds : session.time - before;
}

void Shell::move_through_past(double seconds, int steps) {
  Timeline& timeline = debugger.timeline;
  const std::uint64_t step = debugger.sight().step;
  if (view.run_to) return go_to_step(*view.run_to);
  if (steps != 0) return timeline.seek_step(steps > 0 ? step + 1 : step - std::min<std::uint64_t>(step, 1));
  if (view.paused) return;

  if (timeline.file() && (lockstep_ || !platform_ || !video_path_.empty())) return timeline.next_frame();
  if (std::exchange(played_to_end_, false) && step == timeline.range().second) timeline.rewind();
  view.paused = played_to_end_ = !timeline.play(seconds);
}

void Shell::end_present_frame(bool draw) {
  Session& session = *session_;
  const bool records = debugger.recordings.has_file();
  if (draw || records) session.publish();
  if (records && (frames_recorded_++ % 30 == 0 || (draw && !platform_))) session.measure_figures();

  debugger.end_frame(session);
  if (!view.paused) timings_.engine.add(debugger.sight().step_seconds);
  if (!view.paused)
    for (link::Mirror* mirror : session.mirrors) mirror->draw_grab();
}

void Shell::move_camera(double seconds) {
  Controls& controls = around_.controls;
  Camera& camera = session_->camera;
  const link::recording::Player* past = debugger.timeline.is_in_past() ? debugger.timeline.player() : nullptr;

  // The demo's subject is in the present. In the past, it is where the camera was looking.
  std::optional<Vec3> subject = debugger.followed_point(*session_);
  controls.can_follow = subject || camera.subject || debugger.timeline.file();
  const bool has_subject = camera.subject || (!subject && debugger.timeline.file());
  if (controls.mode != CameraMode::follow)
    subject.reset();
  else if (has_subject && !halted_)
    subject = past ? past->camera.value.target : camera.subject();

  if (!subject || std::exchange(followed_, debugger.inspector.selection()) != debugger.inspector.selection())
    controls.lose_subject();
  if (subject)
    controls.follow(*subject, seconds, camera);
  else if (past && debugger.timeline.file() && !controls.camera_moved)
    static_cast<render::Camera&>(camera) = past->camera.value;
}

}  // namespace gimbal::sandbox::detail
