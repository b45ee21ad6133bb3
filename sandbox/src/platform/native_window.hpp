#pragma once

#include <gimbal/hal/graphics.hpp>

struct GLFWwindow;

// The part of the sandbox's own window that differs between systems.
namespace gimbal::sandbox::detail {

/// The handles that a device draws to. On macOS this gives the window a Metal layer, so call it once.
hal::SurfaceDesc native_surface(GLFWwindow* window);
/// Keeps that layer at the density of the display that the window is on. Other systems do this themselves.
void follow_display_density(const hal::SurfaceDesc& surface, double pixels_a_point);
/// Whether another program has destroyed the window, which only X11 allows. Call it once before using the window: from
/// then on, a request to a window that has gone no longer ends the program.
bool is_destroyed(const hal::SurfaceDesc& surface);

}  // namespace gimbal::sandbox::detail
