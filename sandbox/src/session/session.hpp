#pragma once

#include "controls.hpp"
#include "devices.hpp"
#include "readouts.hpp"
#include "settings.hpp"

#include <gimbal/sandbox/sandbox.hpp>

#include <list>

namespace gimbal::sandbox::detail {

/// What outlives a restart.
struct Surroundings {
  Devices devices;
  std::optional<render::Renderer> renderer;
  Controls controls;
  Values values;
  Notices notices;
  std::string model_path;
  bool model_asked_for = false;
};

struct Button {
  std::string label;
  std::function<void()> action;
};

/// What one set-up function put on the stage. These are lists, since a callback may add to the one that holds it.
struct Scope {
  std::vector<std::shared_ptr<void>> kept;
  std::list<link::Mirror*> mirrors;
  std::list<std::function<void(float)>> on_step;
  std::list<std::function<void(float)>> on_frame;
  std::list<std::function<void()>> publishers;
  std::list<std::function<std::uint64_t()>> hashes;
  std::list<Setting> settings;
  std::list<Button> buttons;
  std::list<Figure> figures;
  std::list<std::string> hints;
  std::optional<hal::Sharing> sharing;  ///< The slowest way that its buffers are shared.
  bool used_render = false;
  bool used_compute = false;

  // The stage as it was before this scope.
  std::size_t particles_before = 0;
  std::size_t passes_before = 0;
  std::function<Vec3()> subject_before;
};

/// One run of one demo, from its set-up to its restart. The first scope is the demo's own, and each `on_devices` adds
/// one, which may lean on those before it.
class Session {
public:
  /// With no demo, the stage is empty.
  Session(const Demo* demo, Surroundings& surroundings);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Throws UsageError if a value that the user set is bad, or belongs to no setting.
  void check_values() const;

  /// Takes the steps that are due, but starts none after `budget` seconds of real time.
  void advance(double seconds, double budget);
  void single_step();
  /// Shows the worlds and runs the frame's callbacks.
  void finish_frame(double seconds);
  void publish();
  void press(Scope& scope, const Button& button);

  /// Takes down what depends on a device that is about to change. Returns false if the whole demo does.
  bool release(bool render, bool compute);
  /// Runs each `on_devices` that has no scope.
  void bind_devices();

  void measure_figures();
  std::uint64_t state_hash();
  std::size_t bodies() const;
  std::optional<hal::Sharing> sharing() const;

  Surroundings& around;
  render::Scene scene;
  Camera camera;
  Thumbnails thumbnails;
  std::list<Scope> scopes;
  std::vector<link::Mirror*> mirrors;  ///< Of all scopes.
  double time = 0;

private:
  friend class gimbal::sandbox::Stage;
  template <class Visit> void in_each_scope(const Visit& visit);
  void open_scope();
  void close_scope();
  void step();
  double declare(Setting setting);
  Figure& figure(std::string_view key);

  const Demo* demo_;
  Stage stage_;
  std::vector<std::function<void()>> device_set_ups_;
  Scope* current_ = nullptr;
  bool set_up_ = false;  ///< Whether the demo's own set-up function has returned.
  std::string bad_value_;
  double ahead_ = 0;  ///< How far the last step ran past the present. Poses are drawn that much back.
};

}  // namespace gimbal::sandbox::detail
