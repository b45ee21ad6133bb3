#pragma once

#include <gimbal/hal/math.hpp>

#include <bitset>

namespace gimbal::sandbox {

/// Anything that can be pressed. Letters and digits are named by their place on a US keyboard.
enum class Key : std::uint8_t {
  // clang-format off
  a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
  digit0, digit1, digit2, digit3, digit4, digit5, digit6, digit7, digit8, digit9,
  f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12,
  space, enter, escape, tab, backspace, del, home, end, left, right, up, down, shift, control, alt,
  mouse_left, mouse_right, mouse_middle,
  pad_south, pad_east, pad_west, pad_north, pad_left_bumper, pad_right_bumper, pad_back, pad_start,
  pad_left, pad_right, pad_up, pad_down,
  // clang-format on
};

/// Sticks run from -1 to 1 with y forward, and triggers from 0 to 1.
struct Gamepad {
  Vec2 left_stick;
  Vec2 right_stick;
  float left_trigger = 0;
  float right_trigger = 0;
};

namespace detail {
class Controls;
}

/// What the user is doing, less what the panels and the camera took. A headless run has none.
class Input {
public:
  /// Whether a key or a button is held now.
  bool down(Key key) const { return down_[static_cast<std::size_t>(key)]; }
  /// True once for each press: in one `on_step`, and in one `on_frame`.
  bool pressed(Key key) const { return pressed_[static_cast<std::size_t>(key)]; }

  Vec2 move;               ///< W A S D, the arrows or the left stick: x to the right and y forward, each from -1 to 1.
  Gamepad gamepad;         ///< With the sticks' dead zones taken out.
  Ray pointer;             ///< From the camera through the mouse.
  bool has_moved = false;  ///< Whether `move` has been used yet, so that a demo can drive itself until then.

private:
  friend class detail::Controls;
  std::bitset<128> down_;
  std::bitset<128> pressed_;
};

}  // namespace gimbal::sandbox
