#include <gimbal/physics_link/recorder.hpp>

#include "../../../src/link_access.hpp"
#include "capture.hpp"
#include "file.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::link {
namespace {

render::Camera view_of_moving_bodies(Mirror& mirror) {
  Link& link = mirror.link();
  Bounds bounds;
  for (std::size_t i = 0; i < link.bodies().size(); ++i)
    if (link.bodies()[i].motion != Motion::fixed && is_finite(link.poses()[i].position))
      bounds.add(mirror.upright() * link.poses()[i].position);

  const float size = detail::LinkAccess::typical_body(link).size;
  const float distance = 1.6F * length(bounds.size()) + 8 * size;
  return {.position = bounds.center() + normalize({0.45F, 0.4F, 1}) * distance,
          .target = bounds.center(),
          .near_plane = 0.05F * size};
}

const RecorderOptions& checked(const RecorderOptions& options, const Link& link) {
  for (const std::string& name : options.layers)
    if (std::ranges::count(link.debug_layers(), name, &DebugLayer::name) == 0)
      fail(ErrorCode::invalid_argument, "the {} link has no layer named \"{}\"", link.engine(), name);
  return options;
}

}  // namespace

struct Recorder::Impl {
  Impl(Link& link, const std::string& path, const RecorderOptions& given)
      : options(checked(given, link)),
        mirror(link, scene),
        file(path),
        capture(file, given.details ? recording::Detail::full : recording::Detail::lean) {}

  recording::Subject subject() const { return {mirrors, scene, view, figures, options.layers}; }

  /// The run begins with the first step and not sooner, so that it has the looks that were set meanwhile.
  void begin_frame(float seconds, const std::optional<render::Camera>& camera) {
    if (finished) fail(ErrorCode::invalid_argument, "the recording {} has been finished", file.path());
    if (!(seconds > 0) || !std::isfinite(seconds))
      fail(ErrorCode::invalid_argument, "a step must last a positive time, not {} s", seconds);
    view = camera.value_or(view);
    if (std::exchange(begun, true)) return;

    mirror.show();
    view = camera ? *camera : view_of_moving_bodies(mirror);
    capture.begin_run(options.title, mirror.link().engine(), subject());
  }

  void end_frame(float seconds) {
    mirror.show();
    capture.take_step(seconds, subject());
    capture.end_frame(1, subject());
    scene.debug.clear();
  }

  RecorderOptions options;
  render::Scene scene;
  Mirror mirror;
  const std::array<Mirror*, 1> mirrors{&mirror};
  render::Camera view;
  std::vector<recording::StoredFigure> figures;
  recording::FileWriter file;
  recording::Capture capture;
  bool begun = false;
  bool finished = false;
};

Recorder::Recorder(Link& link, const std::string& path, const RecorderOptions& options)
    : impl_(std::make_unique<Impl>(link, path, options)) {}
Recorder::Recorder(Recorder&&) noexcept = default;

Recorder::~Recorder() {
  try {
    if (impl_ && impl_->begun) finish();
  } catch (const std::exception&) {  // The file still plays, as one that was cut short.
  }
}

void Recorder::step(float seconds) {
  impl_->begin_frame(seconds, camera);
  impl_->capture.take_pushes(impl_->subject());
  impl_->mirror.step(seconds);
  impl_->end_frame(seconds);
}

void Recorder::capture(float seconds) {
  impl_->begin_frame(seconds, camera);
  impl_->capture.take_pushes(impl_->subject());
  impl_->end_frame(seconds);
}

void Recorder::report(std::string_view key, double value) {
  auto figure = std::ranges::find(impl_->figures, key, &recording::StoredFigure::key);
  if (figure == impl_->figures.end()) figure = impl_->figures.insert(figure, {std::string(key)});
  figure->value = value;
}

void Recorder::finish() {
  if (impl_->finished) return;
  if (!impl_->begun) impl_->begin_frame(1, camera);
  impl_->finished = true;
  impl_->file.finish();
}

Mirror& Recorder::mirror() { return impl_->mirror; }
render::Scene& Recorder::scene() { return impl_->scene; }

}  // namespace gimbal::link
