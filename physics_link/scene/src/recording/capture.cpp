#include "capture.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::link::recording {

void Capture::begin_run(std::string title, std::string summary, const Subject& subject) {
  if (subject.mirrors.size() > most_worlds)
    fail(ErrorCode::limit_exceeded, "a recording holds at most {} worlds, not {}", most_worlds, subject.mirrors.size());

  writer_.clear();
  worlds_.clear();
  geometries_ = {};
  scene_.emplace(writer_);
  about_ = {std::move(title), std::move(summary), about_.run + 1};
  for (const Mirror* mirror : subject.mirrors) {
    const Link& link = mirror->link();
    about_.worlds.push_back({link.engine(), link.up(), link.world_origin()});
    worlds_.emplace_back(worlds_.size(), writer_, geometries_);
  }
  packer_(about_);
  packer_.write(writer_, key_of(Kind::about));

  take_worlds(subject);
  step_is_open_ = true;
  end_step(subject);
}

void Capture::take_pushes(const Subject& subject) {
  for (std::size_t i = 0; i < worlds_.size(); ++i) {
    subject.mirrors[i]->link().refresh();
    worlds_[i].take_pushes(subject.mirrors[i]->link());
  }
}

void Capture::take_step(double seconds, const Subject& subject) {
  take_worlds(subject);
  ++moment_.step;
  moment_.time += seconds;
  step_is_open_ = true;
}

void Capture::take_worlds(const Subject& subject) {
  for (std::size_t i = 0; i < worlds_.size(); ++i)
    worlds_[i].take(subject.mirrors[i]->link(), detail_, subject.shown_layers);
}

void Capture::end_step(const Subject& subject) {
  if (!step_is_open_) return;
  moment_.drawn = 0;
  moment_.blend = 1;
  commit(subject);
}

void Capture::end_frame(float blend, const Subject& subject) {
  ++moment_.frame;
  moment_.drawn = 1;
  moment_.blend = blend;
  commit(subject);
}

void Capture::commit(const Subject& subject) {
  step_is_open_ = false;
  scene_->take(subject.scene, subject.mirrors, subject.camera, subject.device);

  packer_(static_cast<std::uint32_t>(subject.figures.size()));
  for (const StoredFigure& figure : subject.figures) packer_(figure);
  packer_.write(writer_, key_of(Kind::figures));
  writer_.commit(moment_);
}

}  // namespace gimbal::link::recording
