#pragma once

#include "link_access.hpp"

#include <unordered_map>

namespace gimbal::link {

struct Link::Impl {
  struct Grab {
    BodyId body{};
    Vec3 local_point;
    std::size_t vertex = 0;  ///< Of a deforming body, in place of the point.
    Vec3 target;
  };

  std::string engine;
  Axis up = Axis::y;

  std::uint64_t revision = 0;
  std::uint64_t last_id = 0;
  std::unordered_map<BodyId, std::size_t> index_of_id;
  std::unordered_map<std::uint64_t, std::size_t> index_of_native;
  /// During a scan: the bodies that lost their place in the list, by native name, and the places that were taken.
  std::unordered_map<std::uint64_t, Body> displaced;
  std::vector<std::size_t> taken;

  std::unordered_map<std::uint64_t, std::weak_ptr<const Geometry>> geometries;
  std::size_t geometries_at_next_sweep = 64;

  std::optional<Grab> grab;
  std::size_t balls_thrown = 0;

  std::vector<std::pair<Native, std::string>> new_names;  ///< They get their ids at the next refresh.
  std::unordered_map<BodyId, std::string> names;
  std::vector<EngineSetting> settings;
  std::array<double, 3> origin{};
  double step_seconds = 0;
  BodyId repeated{};  ///< A body that a scan has reported twice.
  bool natives_are_ids = false;

  std::vector<DebugLayer> layers;
  std::vector<ContactPoint> contacts;  ///< Scratch memory.
  detail::TypicalBody typical;
  std::optional<std::uint64_t> typical_revision;
};

}  // namespace gimbal::link
