#pragma once

#include <gimbal/sandbox/platform.hpp>

namespace gimbal::sandbox::detail {

enum class CameraMode : std::uint8_t { orbit, fly, follow };

using Mirrors = std::span<link::Mirror* const>;

/// What the left button has done. It waits here until the worlds can be touched.
struct PointerUse {
  std::optional<Ray> press;
  bool dragged = false;  ///< Since the last press.
  bool released = false;
  bool holds_body = false;  ///< So a drag does not turn the camera.
};

/// The renderer has only perspective, so an orthographic view is one from this many times as far, with a lens to match.
inline constexpr float long_lens_distance = 400;
render::Camera through_long_lens(const render::Camera& camera);

/// Turns the events that the panels leave into camera moves, uses of the pointer, and the demo's Input.
class Controls {
public:
  const Input& input() const { return input_; }

  void handle(const Event& event, const Display& display, Camera& camera);
  /// Applies what is held down, over this much real time.
  void update(double seconds, const Display& display, Camera& camera);
  /// Glides after the subject over this much time, and never falls far behind it.
  void follow(Vec3 subject, double seconds, Camera& camera);
  /// Lets the camera glide all the way to a new subject.
  void lose_subject() { lag_ = std::numeric_limits<float>::infinity(); }
  /// From the pointer, or from the middle of the picture.
  void throw_ball(const Camera& camera, Mirrors mirrors, bool at_pointer) const;
  void await_driver() { input_.has_moved = false; }

  /// Each hands the demo the presses since its last call.
  void begin_step() { input_.pressed_ = std::exchange(pressed_for_step_, {}); }
  void begin_frame() { input_.pressed_ = std::exchange(pressed_for_frame_, {}); }

  CameraMode mode = CameraMode::orbit;
  bool camera_moved = false;  ///< By the user, so that a restart keeps the view.
  bool can_follow = false;
  bool orthographic = false;
  PointerUse pointer_use;

private:
  bool held(Key key) const { return held_[static_cast<std::size_t>(key)]; }
  float axis(Key negative, Key positive) const;
  void press(const KeyEvent& event);
  Ray ray_through_pointer(const Display& display, const Camera& camera) const;
  void move_pointer(Vec2 to, const Display& display, Camera& camera);
  void turn(Vec2 angles, Camera& camera);
  void slide(Vec3 by, Camera& camera);
  void zoom(float notches, Camera& camera);

  Input input_;
  std::bitset<128> held_;
  std::bitset<128> pressed_for_step_;
  std::bitset<128> pressed_for_frame_;
  Vec2 pointer_;
  std::optional<Vec2> pressed_at_;
  float lag_ = std::numeric_limits<float>::infinity();  ///< From the target to the subject, after the last glide.
};

}  // namespace gimbal::sandbox::detail
