#pragma once

#include <gimbal/support/json_lines.hpp>

#include "table.hpp"

namespace gimbal::cli {

/// How well a network does on some samples, as `train` and `eval` print it.
struct Scores {
  std::string text;
  detail::Json keys = detail::Json::object();
};

/// The accuracy, or for `columns` of real values each one's error. Empty if there are no samples.
Scores score(const ml::Network& network, const ml::Dataset& data, const std::optional<TableColumns>& columns);

}  // namespace gimbal::cli
