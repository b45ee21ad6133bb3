#include "recordings.hpp"

#include <fmt/format.h>
#include <gimbal/support/system.hpp>

namespace gimbal::sandbox::detail {
namespace {

using link::recording::Capture;
using link::recording::Detail;
using link::recording::Subject;

std::size_t history_bytes_for(const Options& options, bool windowed) {
  const std::uint32_t usual = !windowed ? 0 : gimbal::detail::in_browser ? 16 : 128;
  return static_cast<std::size_t>(
      std::min<std::uint64_t>(std::uint64_t{options.history_megabytes.value_or(usual)} << 20, SIZE_MAX / 4));
}

}  // namespace

Recordings::Recordings(const Options& options, const ViewState& view, bool windowed)
    : view_(view),
      windowed_(windowed),
      history_bytes_(history_bytes_for(options, windowed)),
      details_(options.record_details),
      unopened_path_(options.record) {}

template <class Sink, class Action>
void Recordings::use(std::unique_ptr<Track<Sink>>& track, Session& session, const Action& action) {
  if (!track) return;
  // Reading particles back for the history would slow every demo that has them.
  const hal::Device* device =
      std::is_same_v<Sink, link::recording::FileWriter> ? &session.around.devices.render : nullptr;
  try {
    action(track->capture, Subject{session.mirrors, session.scene, session.camera, figures_, view_.shown, device});
  } catch (const Error& error) {
    if (!windowed_ || (error.code() != ErrorCode::io && error.code() != ErrorCode::limit_exceeded)) throw;
    track.reset();
    session.around.notices.post(Notice::Level::error, fmt::format("recording has stopped: {}", error.what()));
  }
}

void Recordings::gather_figures(const Session& session) {
  std::size_t count = 0;
  for (const Scope& scope : session.scopes)
    for (const Figure& figure : scope.figures) {
      if (count == figures_.size()) figures_.emplace_back();
      figures_[count].key = figure.key;
      figures_[count++].value = figure.value;
    }
  figures_.resize(count);
}

void Recordings::begin_run(Session& session) {
  // The file is opened only now, so that a demo that cannot start leaves an old one alone.
  if (!unopened_path_.empty())
    file_ = std::make_unique<Track<link::recording::FileWriter>>(std::exchange(unopened_path_, {}),
                                                                 details_ ? Detail::full : Detail::lean);
  history_.reset();
  if (history_bytes_ > 0 && !session.mirrors.empty())
    history_ =
        std::make_unique<Track<link::recording::History>>(history_bytes_, details_ ? Detail::full : Detail::when_small);
  if (history_) history_->capture.count_from(session.steps, session.time);
  if (!history_ && !file_) return;

  for (link::Mirror* mirror : session.mirrors) mirror->show();
  if (file_) {
    session.publish();
    if (const std::string parts = link::recording::unrecorded_parts(session.scene); !parts.empty())
      session.around.notices.post(Notice::Level::warning, fmt::format("the recording leaves out {}", parts));
  }

  gather_figures(session);
  const Demo* demo = session.demo();
  const auto begin = [&](Capture& capture, const Subject& subject) {
    capture.begin_run(demo ? demo->name : "", demo ? demo->summary : "", subject);
  };
  use(history_, session, begin);
  use(file_, session, begin);
}

void Recordings::before_step(Session& session) {
  use(history_, session, std::mem_fn(&Capture::end_step));
  use(file_, session, std::mem_fn(&Capture::end_step));
}

void Recordings::before_engines(Session& session) { use(file_, session, std::mem_fn(&Capture::take_pushes)); }

void Recordings::after_step(Session& session, float seconds) {
  if (history_ || file_) gather_figures(session);
  const auto take = [=](Capture& capture, const Subject& subject) { capture.take_step(seconds, subject); };
  use(history_, session, take);
  use(file_, session, take);
}

void Recordings::after_idle_frame(Session& session) { use(file_, session, std::mem_fn(&Capture::take_worlds)); }

void Recordings::end_frame(Session& session) {
  if (history_ || file_) gather_figures(session);
  use(history_, session, std::mem_fn(&Capture::end_step));
  use(file_, session, [&](Capture& capture, const Subject& subject) { capture.end_frame(session.blend(), subject); });
}

void Recordings::finish_file(Session& session) {
  use(file_, session, std::mem_fn(&Capture::end_step));
  const auto file = std::move(file_);
  if (!file) return;
  file->sink.finish();
  session.around.notices.post(Notice::Level::news, fmt::format("Saved {}", file->sink.path()));
}

}  // namespace gimbal::sandbox::detail
