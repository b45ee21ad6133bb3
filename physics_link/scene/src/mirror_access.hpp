#pragma once

#include <gimbal/physics_link/mirror.hpp>

// What recordings and the sandbox's debugger need of a mirror, beyond its public interface.
namespace gimbal::link::detail {

/// An instance that draws a part of a body.
struct BodyPiece {
  render::InstanceId instance;
  BodyId body{};
  Pose pose;  ///< In the body's space.
  bool deforms = false;
};

struct MirrorAccess {
  /// `Mirror::step` in three parts. The middle one touches only the link, so another thread may run it.
  static void begin_step(Mirror& mirror);
  static void step_link(Mirror& mirror, float seconds);
  static void end_step(Mirror& mirror);

  /// Appends them all. Models that stand for bodies are not among them.
  static void list_pieces(const Mirror& mirror, std::vector<BodyPiece>& out);
};

/// From an engine's axes to a scene's.
Quat upright_for(Axis up);

/// Draws what a link's layer gave.
void draw_lines(const DebugLines& lines, const DebugLayer& layer, Quat upright, render::DebugDraw& into);

}  // namespace gimbal::link::detail
