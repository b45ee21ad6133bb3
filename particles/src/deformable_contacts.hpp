#pragma once

#include "box_tree.hpp"
#include "checks.hpp"
#include "deformable_model.hpp"

#include <gimbal/particles/solver.hpp>

namespace gimbal::particles::deformable {

/// The contacts of a solver's surfaces with each other and themselves.
class SelfContacts {
public:
  SelfContacts(const hal::Device& device, const Model& model);

  /// Records a substep's pushes into `sums`, and before that the search for contacts if it is due.
  void record(hal::Commands& commands, const Substep& substep, hal::View<float4> place, hal::View<float4> move,
              hal::View<std::int32_t> sums) const;

private:
  template <class T> using Owned = hal::Owned<hal::Buffer<T>>;

  std::uint32_t vertex_count_, triangle_count_;
  std::uint32_t probe_count_ = 0;
  detail::BoxTree shape_;
  Owned<uint4> triangles_;
  Owned<float4> tree_, rest_, anchors_;
  Owned<Probe> probes_;
  Owned<Touch> touches_;
  Owned<std::uint32_t> crowding_, needed_;
};

}  // namespace gimbal::particles::deformable
