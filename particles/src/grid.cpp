#include "checks.hpp"
#include "grid_sort.kernel.hpp"

#include <gimbal/compute/primitives.hpp>
#include <gimbal/particles/grid.hpp>
#include <gimbal/support/fail.hpp>

#include <bit>

namespace gimbal::particles {
namespace {

constexpr float radius_in_cells = 0.99F;

float wide_radius(const NeighborGridDesc& desc) { return desc.radius + desc.margin; }

struct Table {
  std::uint32_t cells;
  std::uint32_t row;    ///< Keys from one row to the next along z.
  std::uint32_t layer;  ///< The same along y.
};

/// Dense over the bounds if that takes no more than about two cells a point. Otherwise distant cells share a key,
/// but never two of the nine rows round one point.
Table plan_table(const NeighborGridDesc& desc) {
  const double most = static_cast<double>(std::bit_ceil(std::max<std::uint64_t>(desc.capacity * 2, 512)));
  const bool bounded = !desc.bounds.empty() && is_finite(desc.bounds.size());
  const auto span = [&](float size) {
    return std::floor(bounded ? std::min(double{size} * radius_in_cells / wide_radius(desc), 6e4)
                              : std::cbrt(most / 2)) +
           3;
  };
  const Vec3 size = desc.bounds.size();
  double row = 2 * span(size.x);
  double rows = span(size.z);

  const double cells = std::min(most, row * rows * span(size.y));
  // The top of a tank is mostly empty, so layers are the first to be shared.
  const double layers = std::clamp(std::cbrt(most / 16), 3.0, span(size.y));
  while (row * rows * layers > cells) (row > 2 * rows ? row : rows) -= 1;
  return {std::bit_ceil(static_cast<std::uint32_t>(cells)), static_cast<std::uint32_t>(row),
          static_cast<std::uint32_t>(row * rows)};
}

}  // namespace

NeighborGrid::NeighborGrid(const hal::Device& device, const NeighborGridDesc& desc) : capacity_(desc.capacity) {
  detail::require_positive("neighbour grid: the radius", desc.radius);
  detail::require_positive("neighbour grid: the square of the radius", desc.radius * desc.radius);
  detail::require_not_negative("neighbour grid: the margin", desc.margin);
  detail::require_capacity("neighbour grid", device, capacity_, 2 * sizeof(float4));
  const Table table = plan_table(desc);
  cells_ = table.cells;
  layout_ = {std::bit_cast<std::uint32_t>(radius_in_cells / wide_radius(desc)),
             std::bit_cast<std::uint32_t>(desc.radius * desc.radius), table.layer,
             table.row << 5U | static_cast<std::uint32_t>(std::countr_zero(cells_))};
  wide_layout_ = layout_;
  wide_layout_.y = std::bit_cast<std::uint32_t>(wide_radius(desc) * wide_radius(desc));

  sorted_ = detail::owned_buffer<float4>(device, capacity_, "grid sorted");
  places_ = detail::owned_buffer<uint2>(device, capacity_, "grid places");
  order_ = detail::owned_buffer<std::uint32_t>(device, capacity_, "grid order");
  arrivals_ = detail::owned_buffer<std::uint32_t>(device, capacity_, "grid arrivals");
  counts_ = detail::owned_buffer<std::uint32_t>(device, cells_ + 1, "grid counts");
  starts_ = detail::owned_buffer<std::uint32_t>(device, cells_ + 1, "grid starts");
}

void NeighborGrid::build(hal::Commands& commands, hal::View<float4> positions) const {
  const std::uint64_t count = commands.device().count(positions);
  if (count > capacity_)
    fail(ErrorCode::out_of_range, "neighbour grid: {} positions do not fit its capacity of {}", count, capacity_);
  commands.dispatch(kernels::grid_count, count, places_, counts_, positions, layout_);
  compute::exclusive_scan(commands, starts_.get(), counts_.get());
  commands.dispatch(kernels::grid_scatter, count, arrivals_, counts_, places_, starts_);
  commands.dispatch(kernels::grid_order, capacity_, sorted_, order_, positions, arrivals_, places_, starts_, cells_,
                    static_cast<std::uint32_t>(count));
}

}  // namespace gimbal::particles
