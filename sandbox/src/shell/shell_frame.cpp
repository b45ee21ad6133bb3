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
  if (key && key->down && !input.down(Key::alt) && !input.down(Key::control) && shortcut(key->key)) return;
  around_.controls.handle(event, display_, session_->camera, session_->mirrors);
}

bool Shell::shortcut(Key key) {
  Controls& controls = around_.controls;
  const auto neighbour = [this](bool next) {
    const std::vector<const Demo*> all = demos();
    const auto at = static_cast<std::size_t>(std::ranges::find(all, demo_) - all.begin());
    return all[(at + (next ? 1 : all.size() - 1)) % all.size()];
  };

  // clang-format off
  switch (key) {
    case Key::p: case Key::pad_start: view.paused = !view.paused; break;
    case Key::r: case Key::pad_back: requests.restart = true; break;
    case Key::o: requests.step = true; break;
    case Key::b: controls.throw_ball(session_->camera, session_->mirrors, true); break;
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
  handle_events(seconds, with_gui);
  const Requests asked = std::exchange(requests, {});
  serve(asked);
  around_.notices.age(seconds);

  Stopwatch part;
  if (!guard([&] { simulate(seconds, asked.step); })) halted_ = true;
  if (draw && !halted_ && !guard([this] { session_->publish(); })) halted_ = true;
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

void Shell::simulate(double seconds, bool single_step) {
  const hal::Trace::Span span("simulate");
  Controls& controls = around_.controls;
  Session& session = *session_;
  controls.update(std::min(seconds, 0.1), display_, session.camera);
  if (halted_) return;

  // A world that is slower than real time slows down, so that the window stays lively. A video takes the time it needs.
  const bool real_time = platform_ && video_path_.empty();
  if (platform_) seconds = real_time ? std::min(seconds, 0.1) : fixed_frame_seconds;
  view.paused |= single_step;
  double passed = view.paused ? 0 : seconds * view.speed;

  const double before = session.time;
  if (single_step)
    session.single_step();
  else
    session.advance(passed, real_time ? 0.04 : std::numeric_limits<double>::infinity());
  if (single_step) passed = session.time - before;
  session.finish_frame(passed);
  controls.follow(passed, session.camera);
  for (link::Mirror* mirror : session.mirrors) {
    mirror->draw_grab();
    for (const Show kind : {Show::contacts, Show::joints, Show::bounds, Show::centers})
      if (view[kind]) mirror->draw(static_cast<link::DebugKind>(static_cast<int>(kind) - 1));
  }
}

void Shell::draw_scene() {
  const hal::Trace::Span span("draw the scene");
  around_.renderer->settings.wireframe = view[Show::wireframe];
  picture_ = {};
  picture_ = around_.renderer->render(session_->scene, session_->camera, display_.width, display_.height);
}

// The error can only be read over a scene that draws.
void Shell::give_up_on_scene() {
  if (!lost_) session_ = std::make_unique<Session>(nullptr, around_);
}

void Shell::draw_panels() {
  const hal::Trace::Span span("draw the panels");
  if (view.panels && !halted_ && (!platform_ || !panels_settled_ || since_measured_.seconds() > 0.5)) {
    since_measured_.lap();
    if (!guard([this] { session_->measure_figures(); })) halted_ = true;
  }

  const PanelContext context{
      *gui_, *demo_, *session_, view, requests, timings_, !video_path_.empty(), platform_ != nullptr};
  // ImGui sizes a window by what it held in the frame before, so a first picture needs some rehearsals.
  for (int rehearsal = std::exchange(panels_settled_, true) ? 0 : 3; rehearsal > 0; --rehearsal) {
    panels.build(context);
    gui_->end();
    gui_->begin(display_, 0, {});
  }

  panels.build(context);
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
    const std::string path = unused_file_name(demo_->name, "png");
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
