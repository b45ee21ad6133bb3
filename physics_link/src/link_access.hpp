#pragma once

#include <gimbal/physics_link/link.hpp>

// What recordings and the sandbox's debugger need of a link, beyond its public interface.
namespace gimbal::link::detail {

/// The median of a world's moving bodies, which marks and arrows are scaled to.
struct TypicalBody {
  float size = 1;
  float mass = 1;
};

struct LinkAccess {
  /// Makes each body's id its native name, so that a replay has the ids that were recorded.
  static void take_natives_as_ids(Link& link);
  /// A body that a scan has reported twice, or none.
  static BodyId repeated_body(const Link& link);
  /// The link must have just been refreshed.
  static const TypicalBody& typical_body(Link& link);

  /// For a scan on several threads, which writes the poses of `bodies()` here. If it finds that list unchanged it calls
  /// `report_same_bodies`, and otherwise it reports each body as usual.
  static std::span<Pose> poses_to_write(Link& link) { return link.poses_; }
  static void report_same_bodies(Link& link) { link.reported_ = link.bodies_.size(); }
};

/// How many of a link's layers, from the first, every link has.
inline constexpr std::size_t standard_layers = 9;

/// Whether a standard layer is drawn from poses, dynamics and the list of contacts alone.
bool is_derived_layer(std::string_view name);

/// In the body's space. A plane adds nothing.
Bounds bounds_of(const Shape& shape);

/// The x for which `rows` x = v, where the rows are a symmetric matrix. A locked axis gives a finite answer.
Vec3 solve_symmetric(std::array<Vec3, 3> rows, Vec3 v);

}  // namespace gimbal::link::detail
