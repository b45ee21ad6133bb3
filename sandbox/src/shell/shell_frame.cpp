#include "shell.hpp"

#include "platform/web_page.hpp"

#include <fmt/format.h>
#include <gimbal/hal/trace.hpp>

namespace gimbal::sandbox {
namespace detail {

void Shell::event(const Event& event) {
  const auto* pointer = std::get_if<PointerEvent>(&event);
  if (pointer && !std::isfinite(pointer->position.x + pointer->position.y)) return;
  if (pointer && !events_.empty() && std::holds_alternative<PointerEvent>(events_.back())) events_.pop_back();
  events_.push_back(event);
}

// On a slow frame a whole click arrives at once. Each press and release gets a frame of its own, so that the panels see
// both, where they happened.
std::span<const Event> Shell::take_events() {
  const bool typing = gui_ && gui_->typing();
  const auto stands_alone = [typing](const Event& event) {
    const auto* key = std::get_if<KeyEvent>(&event);
    if (!key) return false;
    const bool edits = key->key >= Key::enter && key->key <= Key::control;
    return (key->key >= Key::mouse_left && key->key <= Key::mouse_middle) || (typing && edits);
  };
  auto end = std::ranges::find_if(events_, stands_alone);
  if (end == events_.begin() && end != events_.end()) ++end;
  frame_events_.assign(events_.begin(), end);
  events_.erase(events_.begin(), end);
  return frame_events_;
}

void Shell::handle_events(double seconds, bool with_gui) {
  if (with_gui && (!gui_ || gui_->scale() != display_.scale)) {
    painter_.reset();
    gui_.emplace(display_.scale);
    panels_settled_ = false;
  }
  const std::span<const Event> events = take_events();
  if (with_gui) gui_->begin(display_, seconds, events);
  for (const Event& event : events)
    if (!with_gui || !gui_->takes(event)) guard([&] { route(event); });
}

void Shell::route(const Event& event) {
  const auto* key = std::get_if<KeyEvent>(&event);
  const Input& input = around_.controls.input();
  if (key && key->key == Key::o && !key->down) step_key_seconds_.reset();
  if (key && key->down && !input.down(Key::alt) && !input.down(Key::control) && shortcut(key->key)) return;
  around_.controls.handle(event, display_, session_->camera);
}

bool Shell::shortcut(Key key) {
  Controls& controls = around_.controls;
  const auto neighbour = [this](bool next) -> const Demo* {
    if (!demo_) return nullptr;
    const std::vector<const Demo*> all = demos();
    const auto at = static_cast<std::size_t>(std::ranges::find(all, demo_) - all.begin());
    return all[(at + (next ? 1 : all.size() - 1)) % all.size()];
  };

  // clang-format off
  switch (key) {
    case Key::p: case Key::pad_start: view.paused = !view.paused; break;
    case Key::r: case Key::pad_back: requests.restart = true; break;
    case Key::o: requests.steps = controls.input().down(Key::shift) ? -1 : 1; step_key_seconds_ = 0; break;
    case Key::b: requests.throw_ball = requests.at_pointer = true; break;
    case Key::c: controls.mode = static_cast<CameraMode>((static_cast<int>(controls.mode) + 1) % 3); break;
    case Key::f: session_->camera.look_at(first_view_.position, first_view_.target); controls.camera_moved = false; break;
    case Key::tab: view.panels = !view.panels; break;
    case Key::f1: view.help = !view.help; break;
    case Key::f2: case Key::f3: requests.demo = neighbour(key == Key::f3); break;
    case Key::f10: requests.record = true; break;
    case Key::f12: requests.screenshot = true; break;
    default: return false;
  }
  // clang-format on
  return true;
}

void Shell::frame(double seconds, bool draw) {
  if (!(seconds >= 0) || !std::isfinite(seconds))
    throw Error(ErrorCode::invalid_argument, fmt::format("a frame cannot last {} seconds", seconds));
  presented_ = false;
  if (lost_) recover();
  if (lost_) return;

  const hal::Trace::Span span("frame");
  Stopwatch whole_frame;
  display_ = platform_ ? platform_->display() : requested_display_;
  if (platform_) display_.scale *= requested_display_.scale;
  display_.scale = std::clamp(display_.scale, 0.5F, 4.0F);
  draw &= display_.width > 0 && display_.height > 0;

  const bool with_gui = draw && (platform_ || view.panels);
  around_.controls.orthographic = view.orthographic;
  handle_events(seconds, with_gui);

  // While the engines step on their thread, only the camera and the panels move, and requests wait.
  Stopwatch part;
  if (!guard([this] { session_->collect_step(0); })) halted_ = true;
  const Requests asked = session_->is_stepping() ? Requests{} : std::exchange(requests, {});
  sync_settings();
  serve(asked);
  around_.notices.age(seconds);

  part.lap();
  if (!guard([&] { simulate(seconds, asked.steps, draw); })) halt();
  const double simulate_seconds = part.lap();
  if (!draw) {
    panels_settled_ = false;
    return;
  }

  if (!guard([this] { draw_scene(); })) return give_up_on_scene();
  part.lap();
  if (with_gui) guard([this] { draw_panels(); });
  timings_.add(simulate_seconds, around_.renderer->stats(), part.lap());
  guard([this] { present(); });
  timings_.frame.add(platform_ ? seconds : whole_frame.seconds());
  guard([&] { capture(asked.screenshot); });
}

/// A demo that threw stays as it is until it is restarted. A recording that is damaged further on is paused.
void Shell::halt() {
  halted_ = demo_ != nullptr;
  view.paused |= !demo_;
}

void Shell::sync_settings() {
  if (!session_->is_stepping() && !halted_ && !guard([this] { session_->sync_settings(); })) halted_ = true;
}

void Shell::draw_scene() {
  const hal::Trace::Span span("draw the scene");
  render::Renderer& renderer = *around_.renderer;
  render::Scene& scene = debugger.scene(*session_);
  renderer.settings.wireframe = view.shows("wireframe");
  picture_ = {};
  if (!view.orthographic) {
    picture_ = renderer.render(scene, session_->camera, display_.width, display_.height);
    return;
  }

  // Shadows, haze and what hides a line all go by the distance from the camera.
  const auto before = std::tuple(scene.sun.shadows, scene.sky.haze, scene.debug.surface_margin);
  scene.sun.shadows = false;
  scene.sky.haze = 0;
  scene.debug.surface_margin /= long_lens_distance;
  picture_ = renderer.render(scene, through_long_lens(session_->camera), display_.width, display_.height);
  std::tie(scene.sun.shadows, scene.sky.haze, scene.debug.surface_margin) = before;
}

// The error can only be read over a scene that draws.
void Shell::give_up_on_scene() {
  if (lost_) return;
  debugger.release_devices();
  session_ = std::make_unique<Session>(nullptr, around_);
}

void Shell::draw_panels() {
  const hal::Trace::Span span("draw the panels");
  if (view.panels && !halted_ && !session_->is_stepping() &&
      (!platform_ || !panels_settled_ || since_measured_.seconds() > 0.5)) {
    since_measured_.lap();
    if (!guard([this] { session_->measure_figures(); })) halted_ = true;
  }

  const PanelContext context{*gui_,
                             demo_,
                             name_,
                             summary_,
                             *session_,
                             debugger,
                             view,
                             requests,
                             timings_,
                             !video_path_.empty(),
                             platform_ != nullptr};
  const auto build = [&] {
    panels.build(context);
    sync_settings();
    if (view.panels && !halted_ && !guard([this] { gui_->lend([this](void* imgui) { session_->draw_guis(imgui); }); }))
      halted_ = true;
  };

  // ImGui sizes a window by what it held in the frame before, so a first picture needs some rehearsals.
  for (int rehearsal = std::exchange(panels_settled_, true) ? 0 : 3; rehearsal > 0; --rehearsal) {
    build();
    gui_->end();
    gui_->begin(display_, 0, {});
  }

  build();
  const ImDrawData& data = gui_->end();
  if (!painter_) painter_.emplace(around_.devices.render, gui_->font_atlas());
  painter_->paint(data, session_->thumbnails, picture_);
}

void Shell::present() {
  const Devices& devices = around_.devices;
  if (!platform_) {
    devices.compute.wait();
    devices.render.wait();
    return;
  }
  if (platform_->surface().window != surface_window_) make_surface(devices.render);
  presented_ = surface_ && devices.render.present(surface_, picture_);
}

void Shell::capture(bool screenshot) {
  if (screenshot) {
    const std::string path = unused_file_name(file_stem(), "png");
    render::save_png(path, picture());
    offer_download(path);
    around_.notices.post(Notice::Level::news, fmt::format("Saved {}", path));
  }

  if (video_path_.empty()) return;
  try {
    if (!video_) video_ = std::make_unique<Video>(video_path_, display_.width, display_.height);
    video_->add(picture());
  } catch (...) {
    video_path_.clear();
    video_.reset();
    throw;
  }
}

render::Image Shell::picture() const {
  if (!picture_) throw Error(ErrorCode::invalid_argument, "there is no picture, since no frame has been drawn");
  render::Image image = render::read_image(around_.devices.render, picture_);
  for (std::size_t alpha = 3; alpha < image.pixels.size(); alpha += 4) image.pixels[alpha] = 255;
  return image;
}

}  // namespace detail

App::App(const Options& options, Platform* platform) : shell_(std::make_unique<detail::Shell>(options, platform)) {}
App::~App() = default;
void App::event(const Event& event) { shell_->event(event); }
void App::frame(double seconds) { shell_->frame(seconds); }
render::Image App::picture() const { return shell_->picture(); }

}  // namespace gimbal::sandbox
