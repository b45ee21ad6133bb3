#pragma once

#include <algorithm>

#include "shapes.hpp"

namespace gimbal::ml {

/// Adds the jobs by which the kernel `sum_columns` makes one row of `gradient` from all the rows of `terms`.
inline void add_column_jobs(std::vector<uint4>& jobs, const Floats& gradient, const Floats& terms) {
  for (std::uint32_t first = 0; first < columns_of(terms); first += 16)
    jobs.push_back({offset_of(terms) + first, stride_of(terms), offset_of(gradient) + first,
                    std::min(columns_of(terms) - first, 16U)});
}

}  // namespace gimbal::ml
