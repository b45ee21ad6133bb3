#pragma once

#include "sight.hpp"

#include <gimbal/render/debug_draw.hpp>

#include <map>

namespace gimbal::sandbox::detail {

/// Draws the edges of bodies' collision shapes.
class Outlines {
public:
  /// The link must have just been refreshed, and be the same one each time.
  void draw(link::Link& link, const link::Body& body, Color color, float width, render::DebugDraw& into);

private:
  using Edges = std::vector<link::DebugLines::Line>;
  struct Outline {
    link::BodyState state;
    link::Shape shape;
    std::vector<std::shared_ptr<const Edges>> edges;  ///< Of each part, in its own space.
  };

  std::shared_ptr<const Edges> edges_of(const link::Part& part);

  std::map<link::BodyId, Outline> outlines_;
  std::map<std::shared_ptr<const link::Geometry>, std::shared_ptr<const Edges>> shared_;
};

/// The nearest body whose shape a ray meets, for a link that casts no rays itself. The ray is in the link's axes.
std::optional<link::Hit> cast_at_shapes(link::Link& link, const Ray& ray);

}  // namespace gimbal::sandbox::detail
