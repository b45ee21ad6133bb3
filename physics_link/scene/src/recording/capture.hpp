#pragma once

#include "scene_capture.hpp"
#include "world_capture.hpp"

namespace gimbal::link::recording {

/// What is being recorded.
struct Subject {
  std::span<Mirror* const> mirrors;
  const render::Scene& scene;
  const render::Camera& camera;
  std::span<const StoredFigure> figures;
  std::span<const std::string> shown_layers;
  const hal::Device* device = nullptr;  ///< To read particles and meshes back from. Null leaves them out.
};

/// Turns steps and frames into moments. A step that is the last before a frame shares that frame's moment.
class Capture {
public:
  static constexpr std::size_t most_worlds = 64;

  Capture(Sink& sink, Detail detail) : writer_(sink), detail_(detail) {}

  /// For a history that begins in the middle of a run. A file always counts from 0.
  void count_from(std::uint64_t step, double time) { moment_ = {.step = step, .time = time}; }
  /// Takes the state that a run starts from. Call it again whenever the worlds or the scene are replaced.
  void begin_run(std::string title, std::string summary, const Subject& subject);
  /// Just before the engines step, if runs are to be compared.
  void take_pushes(const Subject& subject);
  /// Just after it, with every link refreshed.
  void take_step(double seconds, const Subject& subject);
  /// For a change to the worlds between steps, with every link refreshed.
  void take_worlds(const Subject& subject);
  /// Ends the moment of the last step, if no frame has. It does not touch the engines.
  void end_step(const Subject& subject);
  /// Ends a moment that was drawn. Nor does this.
  void end_frame(float blend, const Subject& subject);

private:
  void commit(const Subject& subject);

  TableWriter writer_;
  Detail detail_;
  About about_;
  GeometryTables geometries_;
  std::vector<WorldCapture> worlds_;
  std::optional<SceneCapture> scene_;
  Packer packer_;
  Moment moment_;
  bool step_is_open_ = false;
};

}  // namespace gimbal::link::recording
