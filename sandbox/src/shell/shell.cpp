#include "shell.hpp"

#include "platform/web_page.hpp"

#include <fmt/format.h>
#include <gimbal/support/system.hpp>

// How the shell starts, switches and recovers. Its frame is in shell_frame.cpp, and its time in shell_time.cpp.
namespace gimbal::sandbox::detail {

const Demo& find_demo(std::string_view name) {
  const std::vector<const Demo*> all = demos();
  if (all.empty()) throw Error(ErrorCode::invalid_argument, "this program has no demos; define a sandbox::Demo");
  const auto found = std::ranges::find(all, name.empty() ? "pyramid" : name, &Demo::name);
  if (found != all.end()) {
    if (std::ranges::count(all, (*found)->name, &Demo::name) > 1)
      throw Error(ErrorCode::invalid_argument, fmt::format("two demos are named \"{}\"", (*found)->name));
    return **found;
  }

  if (name.empty()) return *all.front();
  std::string names;
  for (const Demo* demo : all) names += (names.empty() ? "" : ", ") + demo->name;
  throw UsageError(fmt::format("there is no demo named \"{}\". These are the demos: {}", name, names));
}

Shell::Shell(const Options& options, Platform* platform)
    : debugger(options, view, platform != nullptr),
      platform_(platform),
      requested_display_(options.display),
      display_(options.display),
      device_request_{options.render, options.compute, options.validate},
      quality_(options.quality),
      given_model_(options.model),
      preferences_(platform ? options.preferences : ""),
      values_of_demos_(preferences_.demo_values()),
      demo_(options.replay.empty() ? &find_demo(options.demo) : nullptr),
      lockstep_(options.lockstep) {
  preferences_.apply(view, quality_);
  apply_options(options, view);
  around_.watcher = &debugger;
  around_.threaded = options.threaded && !gimbal::detail::in_browser;
  around_.model_path = options.model;
  around_.policy_path = options.policy;
  around_.export_folder = options.export_folder;
  around_.export_every = std::max<std::uint64_t>(options.export_every, 1);
  around_.values = parse_assignments(options.set);

  around_.devices = open_for_window(device_request_, {});
  around_.renderer.emplace(around_.devices.render);
  set_quality();
  if (demo_)
    start_first(options);
  else
    start_replay(options);
  debugger.check_layers(options.show);
  preferences_.begin(view, values_of_demos_);

  if (options.camera) {
    session_->camera.look_at((*options.camera)[0], (*options.camera)[1]);
    first_view_ = session_->camera;
    around_.controls.camera_moved = true;
    around_.controls.mode = CameraMode::orbit;
  }
  make_surface(around_.devices.render);
  events_.reserve(256);
  frame_events_.reserve(256);
}

Shell::~Shell() {
  try {
    finish();
  } catch (const std::exception& error) {
    around_.notices.post(Notice::Level::error, error.what());
  }
  debugger.release_devices();
}

void Shell::finish() {
  if (session_->is_stepping()) guard([this] { session_->collect_step(std::numeric_limits<double>::infinity()); });
  if (demo_) values_of_demos_[demo_->name] = around_.values;
  gimbal::detail::attempt_all({[this] { debugger.recordings.finish_file(*session_); },
                               [this] { session_->finish_exports(); },
                               [this] { preferences_.save(view, values_of_demos_); }});
}

void Shell::start_first(const Options& options) {
  const Values given = around_.values;
  for (const auto& [key, value] : values_of_demos_[demo_->name])
    if (around_.values.emplace(key, value).second) around_.remembered.insert(key);

  try {
    start(*demo_, false);
  } catch (const std::exception&) {
    // A value from an earlier run must not keep the program from ever starting again.
    if (std::exchange(around_.values, given) == given) throw;
    start(*demo_, false);
  }
  session_->check_values();
  values_of_demos_[demo_->name] = around_.values;

  if (!options.export_folder.empty() && !session_->has_exports())
    throw UsageError(fmt::format("--export: the demo {} has no particles or surfaces to export", demo_->name));
  if (!options.model.empty() && !around_.model_asked_for)
    around_.notices.post(Notice::Level::warning, fmt::format("the demo {} does not use --model", demo_->name));
  if (!options.policy.empty() && !around_.policy_asked_for)
    around_.notices.post(Notice::Level::warning, fmt::format("the demo {} does not use --policy", demo_->name));
  debugger.list_layers(*session_);
}

void Shell::switch_demo(const Demo& demo) {
  values_of_demos_[demo_->name] = around_.values;
  around_.values = values_of_demos_[demo.name];
  around_.model_path = given_model_;
  around_.notices.shown.clear();
  debugger.inspector.select({});
  view.run_to.reset();
  guard([&] { start(demo, false); });
}

void Shell::set_quality() {
  view.quality = quality_.value_or(render::default_quality(around_.devices.render.info()));
  around_.renderer->settings = render::preset(view.quality);
}

void Shell::start(const Demo& demo, bool same_demo) {
  Controls& controls = around_.controls;
  const bool keep_view = same_demo && controls.camera_moved;
  const render::Camera last_view = session_ ? session_->camera : render::Camera{};
  demo_ = &demo;
  name_ = demo.name;
  summary_ = demo.summary;
  debugger.release_devices();
  requests.button = {nullptr, nullptr};
  if (platform_) platform_->set_title(fmt::format("{} - Gimbal", demo.name));

  // The old demo goes first, so that two never need the memory at once. If the new one throws, the stage is empty.
  session_ = std::make_unique<Session>(nullptr, around_);
  session_->camera.look_at(last_view.position, last_view.target);
  controls.await_driver();
  halted_ = false;
  around_.model_asked_for = false;
  fetch_demo_files(demo.name);
  session_ = std::make_unique<Session>(&demo, around_);
  frame_for_tall_window();
  first_view_ = session_->camera;
  controls.camera_moved = keep_view;
  if (keep_view) session_->camera.look_at(last_view.position, last_view.target);
  if (!same_demo) controls.mode = session_->camera.subject ? CameraMode::follow : CameraMode::orbit;
}

/// A demo places its camera for a wide picture, so a tall one steps back to show as much from side to side.
void Shell::frame_for_tall_window() {
  const Display display = platform_ ? platform_->display() : Display{};
  if (display.width == 0 || display.height <= display.width) return;
  Camera& camera = session_->camera;
  const float farther = std::min(static_cast<float>(display.height) / static_cast<float>(display.width), 2.2F);
  camera.look_at(camera.target + (camera.position - camera.target) * farther, camera.target);
}

/// It goes to the demo named "model" or, without one, to the running demo if that takes it. If it cannot be shown, what
/// was there comes back.
void Shell::open_model(const std::string& path) {
  const std::vector<const Demo*> all = demos();
  const auto viewer = std::ranges::find(all, "model", &Demo::name);
  const Demo* const taker = viewer != all.end() ? *viewer : around_.model_asked_for ? demo_ : nullptr;
  if (!taker) return around_.notices.post(Notice::Level::warning, "this demo takes no model");

  const Demo& before = *demo_;
  const Values values = values_of_demos_[demo_->name] = around_.values;
  around_.values = values_of_demos_[taker->name];
  debugger.inspector.select({});
  const std::string model = std::exchange(around_.model_path, path);
  around_.notices.shown.clear();
  if (guard([&] { start(*taker, false); })) return;

  around_.model_path = model;
  around_.values = values;
  guard([&] { start(before, false); });
}

void Shell::restart_with(const Values& changes) {
  const Values before = around_.values;
  for (const auto& [key, value] : changes) around_.values[key] = value;
  if (guard([this] { start(*demo_, true); }) || changes.empty()) return;
  around_.values = before;
  guard([this] { start(*demo_, true); });
}

void Shell::serve(const Requests& asked) {
  if (asked.button.second) guard([&] { session_->press(*asked.button.first, *asked.button.second); });
  if (asked.throw_ball && !debugger.timeline.is_in_past())
    guard([&] { around_.controls.throw_ball(session_->camera, session_->mirrors, asked.at_pointer); });
  if (asked.select) debugger.inspector.select(*asked.select);
  if (asked.scrub_to_step) debugger.timeline.seek_step(*asked.scrub_to_step);
  if (asked.go_to_step) guard([&] { go_to_step(*asked.go_to_step); });
  if (asked.quality) {
    quality_ = asked.quality;
    set_quality();
  }

  if (!asked.render.empty() || !asked.compute.empty()) guard([&] { switch_devices(asked); });
  if (!demo_) {
    if (asked.restart) debugger.timeline.rewind();
  } else if (!asked.model.empty()) {
    open_model(asked.model);
  } else if (asked.demo) {
    switch_demo(*asked.demo);
  } else if (asked.defaults) {
    around_.values.clear();
    restart_with({});
  } else if (asked.restart || !asked.values.empty()) {
    restart_with(asked.values);
  }

  if (asked.record && video_path_.empty())
    guard([this] { start_video(unused_file_name(file_stem(), "mp4")); });
  else if (asked.record)
    guard([this] { finish_video(); });
}

void Shell::switch_devices(const Requests& asked) {
  DeviceRequest request = device_request_;
  request.render = asked.render.empty() ? flag_value(around_.devices.render.info()) : asked.render;
  if (!asked.compute.empty()) request.compute = asked.compute;

  // Until the window is drawn to by the new device, nothing of the old is given up but its surface, which the next
  // frame makes again.
  if (!asked.render.empty()) drop_surface();
  Devices devices = open_for_window(request, around_.devices);
  std::optional<render::Renderer> renderer;
  if (devices.render != around_.devices.render) {
    renderer.emplace(devices.render);
    make_surface(devices.render);
  }
  device_request_ = request;
  adopt(std::move(devices), std::move(renderer));
}

void Shell::adopt(Devices devices, std::optional<render::Renderer> renderer) {
  const Camera last_view = session_->camera;
  debugger.release_devices();
  const bool survives = session_->release(renderer.has_value(), devices.compute != around_.devices.compute);
  if (!survives) {
    session_ = std::make_unique<Session>(nullptr, around_);
    session_->camera.look_at(last_view.position, last_view.target);
  }

  around_.devices = std::move(devices);
  if (renderer) {
    painter_.reset();
    picture_ = {};
    around_.renderer = std::move(renderer);
    set_quality();
  }

  if (!survives && demo_) return start(*demo_, true);
  try {
    session_->bind_devices();
  } catch (...) {
    halted_ = true;
    throw;
  }
  session_->camera.look_at(last_view.position, last_view.target);
}

/// Opening a renderer tries it on the window, which must have no surface then.
Devices Shell::open_for_window(DeviceRequest request, const Devices& current) const {
  if (const hal::SurfaceDesc window = platform_ ? platform_->surface() : hal::SurfaceDesc{}; window.window != 0)
    request.window = window;
  return open_devices(request, current);
}

/// A window takes one surface at a time, and the hal frees one only when its work is done.
void Shell::drop_surface() {
  surface_window_ = 0;
  if (!surface_) return;
  surface_ = {};
  if (!lost_) around_.devices.render.wait();
}

void Shell::make_surface(const hal::Device& device) {
  if (!platform_) return;
  drop_surface();
  const hal::SurfaceDesc desc = platform_->surface();
  if (desc.window != 0) surface_ = device.own(device.create_surface(desc));
  surface_window_ = desc.window;
}

void Shell::show_error(const std::exception& error) {
  failed_ = true;
  const auto* ours = dynamic_cast<const Error*>(&error);
  lost_ = ours && ours->code() == ErrorCode::device_lost;
  around_.notices.post(Notice::Level::error, error.what());
  // With no device, the title is the only place left to say it.
  loss_ = error.what();
  if (lost_) platform_->set_title(fmt::format("{} - Gimbal", error.what()));
}

void Shell::recover() {
  // A driver that is resetting needs a moment, and one that stays dead must not be asked in a tight loop.
  if (since_recovery_ && since_recovery_->seconds() < 1) return;
  since_recovery_.emplace();
  try {
    session_->collect_step(std::numeric_limits<double>::infinity());
    drop_surface();
    Devices devices = open_for_window(device_request_, {});
    render::Renderer renderer(devices.render);
    lost_ = false;
    halted_ = false;
    requests.button = {nullptr, nullptr};
    view.paused = true;
    platform_->set_title(fmt::format("{} - Gimbal", name_));
    adopt(std::move(devices), std::move(renderer));
    around_.notices.post(Notice::Level::warning, "The devices were opened again. Press P to go on.");
  } catch (const std::exception& error) {
    const bool still_lost = lost_;
    show_error(error);
    lost_ |= still_lost;
  }
}

void Shell::finish_video() {
  video_path_.clear();
  const std::unique_ptr<Video> video = std::move(video_);
  if (!video) return;
  video->finish();
  around_.notices.post(Notice::Level::news, fmt::format("Saved {}", video->path()));
}

}  // namespace gimbal::sandbox::detail
