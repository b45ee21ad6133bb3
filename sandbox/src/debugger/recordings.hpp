#pragma once

#include "recording/capture.hpp"
#include "recording/file.hpp"
#include "recording/history.hpp"
#include "session/session.hpp"
#include "session/view_state.hpp"

namespace gimbal::sandbox::detail {

/// Records a running demo: into memory for the timeline, and into the file of `--record`.
class Recordings {
public:
  /// In a window, a recording that fails is an error on show, and the demo runs on. Headless, it throws.
  Recordings(const Options& options, const ViewState& view, bool windowed);

  /// Empties the history, and goes on in the file.
  void begin_run(Session& session);
  void before_step(Session& session);
  void before_engines(Session& session);
  void after_step(Session& session, float seconds);
  /// For a frame in which the worlds were shown, but took no step.
  void after_idle_frame(Session& session);
  void end_frame(Session& session);
  void finish_file(Session& session);

  /// Null if there is none.
  const link::recording::Archive* history() const { return history_ ? &history_->sink : nullptr; }
  bool has_file() const { return file_ != nullptr; }

private:
  template <class Sink> struct Track {
    template <class Argument>
    Track(Argument argument, link::recording::Detail detail) : sink(argument), capture(sink, detail) {}
    Sink sink;
    link::recording::Capture capture;
  };

  template <class Sink, class Action>
  void use(std::unique_ptr<Track<Sink>>& track, Session& session, const Action& action);
  void gather_figures(const Session& session);

  const ViewState& view_;
  bool windowed_;
  std::size_t history_bytes_;
  bool details_;
  std::string unopened_path_;
  std::unique_ptr<Track<link::recording::History>> history_;
  std::unique_ptr<Track<link::recording::FileWriter>> file_;
  std::vector<link::recording::StoredFigure> figures_;
};

}  // namespace gimbal::sandbox::detail
