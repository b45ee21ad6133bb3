#pragma once

#include <gimbal/physics_link/mirror.hpp>

namespace gimbal::link {

/// What a Recorder keeps, besides shapes, looks, poses, deforming vertices and sleep.
struct RecorderOptions {
  std::string title = "recording";  ///< Shown in place of a demo's name.
  /// Debug layers to keep, and to show in the replay. In a world of up to 200 bodies, the link's own are always kept.
  std::vector<std::string> layers{};
  bool details = false;  ///< Velocities, masses, islands, the link's fields, contacts and every layer.
};

/// Writes what a linked world does to a file that `gimbal replay` plays. It needs no window and no device. Each step is
/// in the file once its call returns, so the file of a program that crashes plays up to there.
class Recorder {
public:
  /// The link must outlive the recorder. A file of that name is kept as PATH.previous until `finish`.
  Recorder(Link& link, const std::string& path, const RecorderOptions& options = {});
  Recorder(Recorder&&) noexcept;
  Recorder& operator=(Recorder&&) = delete;
  /// Finishes the file, and ignores a failure to.
  ~Recorder();

  /// Steps the link, and records the result as one frame.
  void step(float seconds);
  /// In place of `step`, if you have just stepped the engine yourself by this long.
  void capture(float seconds);
  /// Sets a figure, from the next frame on.
  void report(std::string_view key, double value);
  /// Marks the file as whole, and closes it. Any later step is an Error.
  void finish();

  /// To give bodies looks.
  Mirror& mirror();
  /// To add to what is recorded. What is in its `debug` goes into the next frame, and is then cleared.
  render::Scene& scene();

  /// The view that the replay starts with. By default it takes in the bodies that move, as they start.
  std::optional<render::Camera> camera;

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gimbal::link
