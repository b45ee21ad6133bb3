#pragma once

#include <gimbal/physics_link/link.hpp>

namespace gimbal::sandbox::detail {

/// A body of one of the worlds. It names the same body in the present and in the past.
struct BodyRef {
  std::size_t world = 0;
  link::BodyId id{};
  bool operator==(const BodyRef&) const = default;
};

/// The worlds that the user is looking at: the engines' own, or recorded ones.
struct Sight {
  /// Null if it is not there at this step.
  const link::Body* find(const BodyRef& body) const {
    return body.world < links.size() ? links[body.world]->find(body.id) : nullptr;
  }

  std::vector<link::Link*> links;
  std::uint64_t version = 0;  ///< Changes whenever `links` are others.
  std::uint64_t step = 0;
  double time = 0;
  std::size_t bodies = 0;
  double step_seconds = 0;  ///< That the engines took over their last step.
};

/// Such as `body 7`, or `body 7 (crate)` if it has a name.
std::string describe_body(link::BodyId id, std::string_view name);

}  // namespace gimbal::sandbox::detail
