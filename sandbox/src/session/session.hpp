#pragma once

#include "controls.hpp"
#include "devices.hpp"
#include "readouts.hpp"
#include "settings.hpp"
#include "worker.hpp"

#include <gimbal/sandbox/sandbox.hpp>

#include <list>
#include <set>

namespace gimbal::sandbox::detail {

class Session;

/// Is told of a session's steps.
class StepWatcher {
public:
  /// Before the demo's callbacks, and after them.
  virtual void before_step(Session& session) = 0;
  virtual void before_engines(Session& session) = 0;
  /// The links have just been refreshed. Returns false to take no more steps in this frame.
  virtual bool after_step(Session& session, float seconds) = 0;
  /// They have been shown, and so refreshed, with no step since the last frame.
  virtual void after_idle_frame(Session& session) = 0;

protected:
  ~StepWatcher() = default;
};

/// What outlives a restart.
struct Surroundings {
  Devices devices;
  std::optional<render::Renderer> renderer;
  Controls controls;
  Values values;
  std::set<std::string> remembered;  ///< The keys of values from an earlier run, which may no longer fit the demo.
  Notices notices;
  std::string model_path;
  bool model_asked_for = false;
  std::string policy_path;
  bool policy_asked_for = false;
  std::string export_folder;
  std::uint64_t export_every = 1;
  bool threaded = false;
  StepWatcher* watcher = nullptr;
  std::uint64_t worlds_version = 0;  ///< Changes when a session starts, or links or drops a world.
};

struct Button {
  std::string label;
  std::function<void()> action;
};

struct Export {
  std::function<void()> write;
  std::function<void()> finish;
};

/// What one set-up function put on the stage. These are lists, since a callback may add to the one that holds it.
struct Scope {
  std::vector<std::shared_ptr<void>> kept;
  std::list<link::Mirror*> mirrors;
  std::list<std::function<void(float)>> on_step;
  std::list<std::function<void(float)>> on_frame;
  std::list<std::function<void()>> publishers;
  std::list<Export> exports;
  std::list<std::function<void(void*)>> guis;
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

  /// Takes the steps that are due, but starts none after `budget` seconds of real time. With a thread for the engines,
  /// a step that lasts longer than that is left running.
  void advance(double seconds, double budget);
  void single_step(double budget);
  /// Shows the last step as it is, and not on the way there.
  void stand_still();
  /// Whether a step has been left running. Nothing may touch the worlds, or call the demo, until it is collected.
  bool is_stepping() const { return stepping_; }
  /// Ends that step, if it is done within this long. The next one waits for a frame to have shown it.
  void collect_step(double seconds);
  bool has_just_stepped() const { return collected_; }
  /// How far from the step before to the last one the worlds are drawn.
  float blend() const;
  /// Shows the worlds and runs the frame's callbacks.
  void finish_frame(double seconds);
  void publish();
  bool has_exports() const;
  void finish_exports();
  void press(Scope& scope, const Button& button);
  void sync_settings();
  void draw_guis(void* context);

  /// Takes down what depends on a device that is about to change. Returns false if the whole demo does.
  bool release(bool render, bool compute);
  /// Runs each `on_devices` that has no scope.
  void bind_devices();

  void measure_figures();
  std::uint64_t state_hash();
  const Demo* demo() const { return demo_; }
  std::optional<hal::Sharing> sharing() const;

  Surroundings& around;
  render::Scene scene;
  Camera camera;
  Thumbnails thumbnails;
  std::list<Scope> scopes;
  std::vector<link::Mirror*> mirrors;  ///< Of all scopes.
  Selection selection;
  std::uint64_t steps = 0;
  double time = 0;
  double time_at_last_frame = 0;

private:
  friend class gimbal::sandbox::Stage;
  friend void add_gui(Stage&, int, std::size_t, std::function<void(void*)>);
  template <class Visit> void in_each_scope(const Visit& visit);
  void open_scope();
  void close_scope();
  bool step(double budget);
  bool end_step();
  void write_exports();
  double declare(Setting setting);
  Figure& figure(std::string_view key);

  const Demo* demo_;
  Stage stage_;
  std::vector<std::function<void()>> device_set_ups_;
  Scope* current_ = nullptr;
  bool set_up_ = false;  ///< Whether the demo's own set-up function has returned.
  std::string bad_value_;
  double ahead_ = 0;        ///< How far the last step ran past the present. Poses are drawn that much back.
  float step_seconds_ = 0;  ///< Of the step in hand.
  bool stepping_ = false;
  bool collected_ = false;
  bool stepped_in_frame_ = false;
  std::unique_ptr<Worker> worker_;
};

}  // namespace gimbal::sandbox::detail
