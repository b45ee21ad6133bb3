#pragma once

#include "program.hpp"
#include "shell/shell.hpp"
#include "support.hpp"

namespace gimbal::test {

/// Unit balls that drift with no gravity and no contacts, so that where they are has a closed form.
struct Drift {
  struct Ball {
    Vec3 position;
    Vec3 velocity;
    Quat rotation{};
  };
  std::vector<Ball> balls{Ball{}};
  int steps = 0;
  int iterations = 4;  ///< Offered as an engine setting, and used for nothing.
  bool repeats_first_ball = false;
  std::function<void()> during_step;
};

std::unique_ptr<link::Link> link_to(Drift& world);

/// Keeps and links a Drift, and looks at its first ball from 10 m along z. The link has the layer "halo": a
/// magenta point above that ball.
Drift& add_drift(sandbox::Stage& stage, bool with_settings = false);

/// A platform that shows nothing, which makes the sandbox behave as it does in a window.
class BlindPlatform final : public sandbox::Platform {
public:
  hal::SurfaceDesc surface() override { return {}; }
  sandbox::Display display() override { return size; }
  bool poll(sandbox::App&) override { return true; }
  void set_title(const std::string& text) override { title = text; }

  sandbox::Display size{64, 48};
  std::string title;
};

/// An App, with its insides and the places of its controls at hand.
class Driver {
public:
  explicit Driver(const sandbox::Options& options, sandbox::Platform* platform = nullptr);

  void frames(int count, double seconds = 1.0 / 60);
  void tap(sandbox::Key key);
  /// Sends the move, the press and the release at once, then runs the frames that they take.
  void click(Vec2 at);
  void click(const std::string& control) { click(center(control)); }
  Vec2 center(const std::string& control) const;
  /// Every notice on show, joined.
  std::string notices() const;
  sandbox::Camera& camera() const { return shell.session().camera; }
  const sandbox::detail::Devices& devices() const { return shell.session().around.devices; }

  sandbox::App app;
  sandbox::detail::Shell& shell;
  std::map<std::string, hal::Rect, std::less<>> controls;
};

/// Small, with no panels.
sandbox::Options tiny(const std::string& demo);

/// As 0xRRGGBB.
std::uint32_t pixel_at(const render::Image& image, int x, int y);
/// How many pixels have exactly this colour.
int count_pixels(const render::Image& image, std::uint32_t color);

inline bool mentions(const std::string& text, const std::string& words) {
  return text.find(words) != std::string::npos;
}

}  // namespace gimbal::test
