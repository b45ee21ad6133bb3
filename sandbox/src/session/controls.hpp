#pragma once

#include <gimbal/sandbox/platform.hpp>

namespace gimbal::sandbox::detail {

enum class CameraMode : std::uint8_t { orbit, fly, follow };

using Mirrors = std::span<link::Mirror* const>;

/// Turns the events that the panels leave into camera moves, a hand on the world, and the demo's Input.
class Controls {
public:
  const Input& input() const { return input_; }

  void handle(const Event& event, const Display& display, Camera& camera, Mirrors mirrors);
  /// Applies what is held down, over this much real time.
  void update(double seconds, const Display& display, Camera& camera);
  /// Glides after the subject, over this much simulated time.
  void follow(double seconds, Camera& camera);
  /// From the pointer, or from the middle of the picture.
  void throw_ball(const Camera& camera, Mirrors mirrors, bool at_pointer) const;
  bool can_follow(const Camera& camera) const { return camera.subject || followed_in_; }
  /// Call it before any of the mirrors goes.
  void forget_bodies();
  void await_driver() { input_.has_moved = false; }

  /// Each hands the demo the presses since its last call.
  void begin_step() { input_.pressed_ = std::exchange(pressed_for_step_, {}); }
  void begin_frame() { input_.pressed_ = std::exchange(pressed_for_frame_, {}); }

  CameraMode mode = CameraMode::orbit;
  bool camera_moved = false;  ///< By the user, so that a restart keeps the view.

private:
  bool held(Key key) const { return held_[static_cast<std::size_t>(key)]; }
  float axis(Key negative, Key positive) const;
  void press(const KeyEvent& event, Mirrors mirrors);
  void move_pointer(Vec2 to, const Display& display, Camera& camera);
  void grab(Mirrors mirrors);
  void turn(Vec2 angles, Camera& camera);
  void slide(Vec3 by, Camera& camera);
  void zoom(float notches, Camera& camera);

  Input input_;
  std::bitset<128> held_;
  std::bitset<128> pressed_for_step_;
  std::bitset<128> pressed_for_frame_;
  Vec2 pointer_;
  link::Mirror* grabbed_in_ = nullptr;
  link::Mirror* followed_in_ = nullptr;
  link::BodyId followed_{};
};

}  // namespace gimbal::sandbox::detail
