#pragma once

#include "world_format.hpp"

#include <unordered_map>

namespace gimbal::link::recording {

/// How much is kept besides shapes, poses and sleep.
enum class Detail : std::uint8_t {
  lean,        ///< The layers that are shown, and in a small world those that its link added.
  when_small,  ///< `full` in a small world.
  full,        ///< Velocities, masses, islands, fields, contacts and all layers.
};
inline constexpr std::size_t bodies_in_a_small_world = 200;

/// Gives the hulls and meshes of all worlds a table each, for as long as a body has them.
class GeometryTables {
public:
  /// What `StoredPart::geometry` holds.
  std::uint32_t name_of(const std::shared_ptr<const Geometry>& geometry, TableWriter& writer);
  void remove_unused(TableWriter& writer);

private:
  struct Entry {
    std::weak_ptr<const Geometry> geometry;
    std::uint32_t index = 0;
  };

  std::unordered_map<const Geometry*, Entry> entries_;
  std::vector<std::uint32_t> free_indices_;
  std::uint32_t next_index_ = 0;
  Packer packer_;
};

/// Writes the tables of one world. The link must have just been refreshed.
class WorldCapture {
public:
  WorldCapture(std::size_t index, TableWriter& writer, GeometryTables& geometries)
      : index_(index), writer_(writer), geometries_(geometries) {}

  /// Hashes each body's velocities and mass. Just before a step, that shows which body was pushed, whereas after it
  /// every body that touches that one differs too.
  void take_pushes(const Link& link);
  void take(Link& link, Detail detail, std::span<const std::string> shown_layers);

private:
  struct KnownBody {
    BodyState state;
    Shape shape;  ///< Keeps its geometry alive.
    StoredBody stored;
    std::uint64_t revision = 0;
  };

  void take_bodies(Link& link);
  void follow_pushes(const Link& link);
  void take_points(const Link& link);
  void take_details(const Link& link);
  void take_layers(Link& link, bool detailed, std::span<const std::string> shown);
  void write(Kind kind) { packer_.write(writer_, key_of(kind, index_)); }

  std::size_t index_;
  TableWriter& writer_;
  GeometryTables& geometries_;
  std::optional<std::uint64_t> revision_;
  std::unordered_map<BodyId, KnownBody> known_;
  std::vector<std::size_t> deforming_;

  std::vector<BodyId> pushed_ids_;
  std::vector<std::uint16_t> pushes_;
  std::uint64_t pushes_revision_ = 0;

  // Scratch memory.
  Packer packer_;
  std::vector<std::uint8_t> sleep_;
  std::vector<ContactPoint> contacts_;
  StoredPoints points_;
  StoredDetails details_;
  StoredLayer layer_;
};

}  // namespace gimbal::link::recording
