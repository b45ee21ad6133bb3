#pragma once

#include "hand.hpp"
#include "inspector.hpp"
#include "outlines.hpp"
#include "recordings.hpp"
#include "shape_view.hpp"
#include "timeline.hpp"
#include "watchdog.hpp"

namespace gimbal::sandbox::detail {

/// Joins the tools for finding a bug to the running demo. They all read a Sight, and so work alike on the present, on
/// the history and on a file. Call nothing that takes a session while its engines are stepping on their thread.
class Debugger final : public StepWatcher {
public:
  Debugger(const Options& options, ViewState& view, bool windowed);

  /// Starts again if the session has other worlds than before.
  void follow(Session& session);
  /// Notes the layers of a session that has just started.
  void list_layers(Session& session) { see_present(session); }
  /// Throws UsageError for a layer that no link has.
  void check_layers(std::span<const std::string> names) const;
  void use_hand(Session& session);
  /// Reads the moment in view: once a frame, after the steps.
  void look(Session& session);
  /// Records the frame, if it is of the present.
  void end_frame(Session& session);
  /// Draws the layers, the shapes and the selection over it.
  void annotate(Session& session);
  /// What to draw: the demo's scene, a recorded one, or the collision shapes.
  render::Scene& scene(Session& session);
  /// Call it before a device, or what the demo keeps, goes.
  void release_devices();

  /// Where the body that the camera can follow is, in the scene: the selected one, or else the last one held.
  std::optional<Vec3> followed_point(Session& session) const;
  const Sight& sight() const { return sight_; }
  /// Those of all links, each once.
  const std::vector<std::pair<std::string, Color>>& layers() const { return layers_; }

  void before_step(Session& session) override;
  void before_engines(Session& session) override { recordings.before_engines(session); }
  bool after_step(Session& session, float seconds) override;
  void after_idle_frame(Session& session) override { recordings.after_idle_frame(session); }

  Timeline timeline;
  Recordings recordings;
  Inspector inspector;
  std::optional<Fault> first_fault;

private:
  template <class Links> void see(const Links& links, std::uint64_t version, std::uint64_t step, double time);
  void see_present(Session& session);
  bool watch(Session& session);
  void select_by_name();
  void draw_outlines(render::DebugDraw& into);
  void draw_selection(render::DebugDraw& into);
  void draw_other_recording(render::DebugDraw& into);

  ViewState& view_;
  bool windowed_;
  std::string wanted_selection_;
  std::optional<std::uint64_t> worlds_version_;
  Sight sight_;
  std::vector<std::pair<std::string, Color>> layers_;
  Watchdog watchdog_;
  std::optional<std::uint64_t> watched_step_;
  Hand hand_;
  render::Scene* past_scene_ = nullptr;
  std::unique_ptr<ShapeView> shapes_;
  std::vector<Outlines> outlines_;
  std::vector<Outlines> other_outlines_;
  std::uint32_t other_run_ = 0;
  link::DebugLines lines_;
};

}  // namespace gimbal::sandbox::detail
