#pragma once

#include "box_tree.hpp"
#include "checks.hpp"

#include <gimbal/particles/solver.hpp>

namespace gimbal::particles::detail {

/// A skin's part of the colliders' meshes: its tree, then its triangles, then its vertices.
struct SkinRoom {
  std::uint64_t vertex_count = 0;
  std::uint64_t triangle_count = 0;
  float friction = 0;
  std::uint32_t root = 0;
  std::uint32_t sums = 0;  ///< Where its vertices' start in the impulses.

  BoxTree tree() const { return BoxTree(triangle_count); }
  std::uint32_t triangles() const { return static_cast<std::uint32_t>(root + tree().size()); }
  std::uint32_t vertices() const { return static_cast<std::uint32_t>(triangles() + triangle_count); }
  std::uint64_t elements() const { return tree().size() + triangle_count + 2 * vertex_count; }
};

/// Keeps skins among the colliders, as their first shapes, for as long as it lives.
class Skins {
public:
  Skins(const hal::Device& device, Colliders& colliders, std::vector<Skin> skins);
  Skins(const Skins&) = delete;
  Skins& operator=(const Skins&) = delete;
  ~Skins();

  /// Call it once, before any step.
  void upload(const hal::Device& device) const;
  /// Tells the device of skins that have gone. A destructor cannot, since that may fail.
  static void send_changes(Colliders& colliders) { colliders.send_skins(); }

  /// Records the copy of a skin, as it is now, to the colliders.
  void show(hal::Commands& commands, std::size_t index) const;
  /// Records the move of what it was given since then into its velocities.
  void take_impulses(hal::Commands& commands, std::size_t index) const;

private:
  GivenColliders colliders_;
  std::vector<Skin> skins_;
  std::vector<SkinRoom> rooms_;
};

}  // namespace gimbal::particles::detail
