#pragma once

#include "mirror_access.hpp"
#include "session/view_state.hpp"
#include "sight.hpp"

namespace gimbal::sandbox::detail {

/// The worlds as their engines see them, with no models and no looks. It has a scene of its own, so that the demo's
/// scene, and what is recorded of that, stays as it is.
class ShapeView {
public:
  /// Whether the view asks for this scene in place of the demo's.
  static bool is_wanted(const ViewState& view);

  ShapeView(const Sight& sight, const ViewState& view);
  /// Whether it was made for these.
  bool suits(const Sight& sight, const ViewState& view) const;
  /// Takes the light, the particles, the passes and the debug drawing from `original`.
  void show(const render::Scene& original);

  render::Scene scene;

private:
  void paint(link::Mirror& mirror);
  void find_islands(const link::Link& link);
  std::size_t island_of(std::size_t index);
  Color color_of(link::Link& link, const link::Body& body);

  std::uint64_t version_;
  ShapeStyle style_;
  ColorBy color_by_;
  std::vector<link::Mirror> mirrors_;

  // Scratch memory.
  std::vector<link::detail::BodyPiece> pieces_;
  std::vector<link::ContactPoint> contacts_;
  std::vector<std::size_t> parents_;
};

}  // namespace gimbal::sandbox::detail
