#include "glfw_platform.hpp"

#ifdef GIMBAL_WITHOUT_GLFW

std::unique_ptr<gimbal::sandbox::Platform> gimbal::sandbox::detail::open_glfw_window(const Display& /*wanted*/) {
  throw Error(ErrorCode::unavailable, "cannot open a window: Gimbal was built without GLFW");
}

#else

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <fmt/format.h>

#include "native_window.hpp"
#include "shell/shell.hpp"

namespace gimbal::sandbox::detail {
namespace {

Key key_after(Key first, int places) { return static_cast<Key>(static_cast<int>(first) + places); }

std::optional<Key> from_glfw(int key) {
  if (key >= GLFW_KEY_A && key <= GLFW_KEY_Z) return key_after(Key::a, key - GLFW_KEY_A);
  if (key >= GLFW_KEY_0 && key <= GLFW_KEY_9) return key_after(Key::digit0, key - GLFW_KEY_0);
  if (key >= GLFW_KEY_F1 && key <= GLFW_KEY_F12) return key_after(Key::f1, key - GLFW_KEY_F1);

  // clang-format off
  constexpr std::pair<int, Key> others[]{
      {GLFW_KEY_SPACE, Key::space}, {GLFW_KEY_ENTER, Key::enter}, {GLFW_KEY_KP_ENTER, Key::enter},
      {GLFW_KEY_ESCAPE, Key::escape}, {GLFW_KEY_TAB, Key::tab}, {GLFW_KEY_BACKSPACE, Key::backspace},
      {GLFW_KEY_DELETE, Key::del}, {GLFW_KEY_HOME, Key::home}, {GLFW_KEY_END, Key::end},
      {GLFW_KEY_LEFT, Key::left}, {GLFW_KEY_RIGHT, Key::right}, {GLFW_KEY_UP, Key::up}, {GLFW_KEY_DOWN, Key::down},
      {GLFW_KEY_LEFT_SHIFT, Key::shift}, {GLFW_KEY_RIGHT_SHIFT, Key::shift},
      {GLFW_KEY_LEFT_CONTROL, Key::control}, {GLFW_KEY_RIGHT_CONTROL, Key::control},
      {GLFW_KEY_LEFT_ALT, Key::alt}, {GLFW_KEY_RIGHT_ALT, Key::alt}};

  // clang-format on
  for (const auto& [code, ours] : others)
    if (code == key) return ours;
  return {};
}

/// In the order of `Key`, from `pad_south`.
constexpr std::array pad_buttons{
    GLFW_GAMEPAD_BUTTON_A,          GLFW_GAMEPAD_BUTTON_B,           GLFW_GAMEPAD_BUTTON_X,
    GLFW_GAMEPAD_BUTTON_Y,          GLFW_GAMEPAD_BUTTON_LEFT_BUMPER, GLFW_GAMEPAD_BUTTON_RIGHT_BUMPER,
    GLFW_GAMEPAD_BUTTON_BACK,       GLFW_GAMEPAD_BUTTON_START,       GLFW_GAMEPAD_BUTTON_DPAD_LEFT,
    GLFW_GAMEPAD_BUTTON_DPAD_RIGHT, GLFW_GAMEPAD_BUTTON_DPAD_UP,     GLFW_GAMEPAD_BUTTON_DPAD_DOWN};

[[noreturn]] void no_window() {
  const char* cause = nullptr;
  glfwGetError(&cause);
  const std::string message = fmt::format("cannot open a window: {}", cause ? cause : "this platform has no support");
  glfwTerminate();
  throw Error(ErrorCode::unavailable, message);
}

class GlfwWindow final : public Platform {
public:
  explicit GlfwWindow(const Display& wanted) {
    if (!glfwInit()) no_window();
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
    window_ =
        glfwCreateWindow(static_cast<int>(wanted.width), static_cast<int>(wanted.height), "Gimbal", nullptr, nullptr);
    if (!window_) no_window();
    try {
      surface_ = native_surface(window_);
      is_destroyed(surface_);
    } catch (...) {
      glfwTerminate();
      throw;
    }
    listen();
  }
  ~GlfwWindow() override { glfwTerminate(); }

  hal::SurfaceDesc surface() override { return surface_; }
  void set_title(const std::string& title) override { glfwSetWindowTitle(window_, title.c_str()); }

  Display display() override {
    int width = 0;
    int height = 0;
    float scale = 1;
    if (!glfwGetWindowAttrib(window_, GLFW_ICONIFIED)) glfwGetFramebufferSize(window_, &width, &height);
    glfwGetWindowContentScale(window_, &scale, nullptr);
    if (is_destroyed(surface_)) return {0, 0};
    return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height), scale};
  }

  bool poll(App& app) override {
    // Some window systems count the pointer in points, and the picture in pixels.
    int points = 0;
    int pixels = 0;
    glfwGetWindowSize(window_, &points, nullptr);
    glfwGetFramebufferSize(window_, &pixels, nullptr);
    if (is_destroyed(surface_)) return false;
    const double density = points > 0 && pixels > 0 ? static_cast<double>(pixels) / points : pixels_a_point_;
    if (std::exchange(pixels_a_point_, density) != density) follow_display_density(surface_, density);

    glfwPollEvents();
    poll_gamepad();
    for (const Event& event : events_) app.event(event);
    events_.clear();
    if (!dropped_.empty()) Shell::of(app).requests.model = std::exchange(dropped_, {});
    return !glfwWindowShouldClose(window_) && !is_destroyed(surface_);
  }

private:
  static GlfwWindow& of(GLFWwindow* window) { return *static_cast<GlfwWindow*>(glfwGetWindowUserPointer(window)); }

  void listen() {
    events_.reserve(256);
    glfwSetWindowUserPointer(window_, this);
    glfwSetKeyCallback(window_, [](GLFWwindow* window, int code, int, int action, int) {
      const std::optional<Key> key = from_glfw(code);
      if (key && action != GLFW_REPEAT) of(window).events_.emplace_back(KeyEvent{*key, action == GLFW_PRESS});
    });

    glfwSetMouseButtonCallback(window_, [](GLFWwindow* window, int button, int action, int) {
      if (button <= GLFW_MOUSE_BUTTON_MIDDLE)
        of(window).events_.emplace_back(KeyEvent{key_after(Key::mouse_left, button), action == GLFW_PRESS});
    });

    glfwSetCursorPosCallback(window_, [](GLFWwindow* window, double x, double y) { of(window).point_at(x, y); });
    glfwSetCursorEnterCallback(window_, [](GLFWwindow* window, int entered) {
      double x = 0;
      double y = 0;
      glfwGetCursorPos(window, &x, &y);
      if (entered) of(window).point_at(x, y);
    });

    glfwSetScrollCallback(window_, [](GLFWwindow* window, double, double y) {
      of(window).events_.emplace_back(ScrollEvent{static_cast<float>(y)});
    });
    glfwSetCharCallback(
        window_, [](GLFWwindow* window, unsigned character) { of(window).events_.emplace_back(TextEvent{character}); });
    glfwSetDropCallback(window_, [](GLFWwindow* window, int, const char** paths) { of(window).dropped_ = paths[0]; });
  }

  void point_at(double x, double y) {
    events_.emplace_back(
        PointerEvent{{static_cast<float>(x * pixels_a_point_), static_cast<float>(y * pixels_a_point_)}});
  }

  void poll_gamepad() {
    GLFWgamepadstate state{};
    bool found = false;
    for (int id = 0; id <= GLFW_JOYSTICK_LAST && !found; ++id) found = glfwGetGamepadState(id, &state) != 0;

    // One that was unplugged is reported once more, at rest.
    if (!std::exchange(had_gamepad_, found) && !found) return;
    const auto trigger = [&](int axis) { return found ? (state.axes[axis] + 1) / 2 : 0; };
    events_.emplace_back(Gamepad{{state.axes[GLFW_GAMEPAD_AXIS_LEFT_X], -state.axes[GLFW_GAMEPAD_AXIS_LEFT_Y]},
                                 {state.axes[GLFW_GAMEPAD_AXIS_RIGHT_X], -state.axes[GLFW_GAMEPAD_AXIS_RIGHT_Y]},
                                 trigger(GLFW_GAMEPAD_AXIS_LEFT_TRIGGER),
                                 trigger(GLFW_GAMEPAD_AXIS_RIGHT_TRIGGER)});
    for (std::size_t i = 0; i < pad_buttons.size(); ++i) {
      const bool down = state.buttons[pad_buttons[i]] == GLFW_PRESS;
      if (std::exchange(pad_down_[i], down) != down)
        events_.emplace_back(KeyEvent{key_after(Key::pad_south, static_cast<int>(i)), down});
    }
  }

  GLFWwindow* window_ = nullptr;
  hal::SurfaceDesc surface_;
  std::vector<Event> events_;
  std::string dropped_;
  double pixels_a_point_ = 1;
  bool had_gamepad_ = false;
  std::array<bool, pad_buttons.size()> pad_down_{};
};

}  // namespace

std::unique_ptr<Platform> open_glfw_window(const Display& wanted) { return std::make_unique<GlfwWindow>(wanted); }

}  // namespace gimbal::sandbox::detail

#endif
