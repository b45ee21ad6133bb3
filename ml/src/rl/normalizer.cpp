#include "normalizer.hpp"

#include <cmath>

#include "checkpoint.hpp"

namespace gimbal::rl::detail {

Normalizer::Normalizer(const Columns& columns, const PpoDesc& desc)
    : columns_(columns),
      discount_(desc.discount),
      mean_(columns.observations),
      variance_(columns.observations, 1),
      returns_(desc.environments) {}

void Normalizer::add(std::span<const float> rows) {
  const std::size_t count = rows.size() / columns_.width;
  // Sums about the first row, which lies near the others, keep their digits whatever the observations' offset.
  std::vector<double> sums(mean_.size());
  std::vector<double> squares(mean_.size());
  double squared_returns = 0;
  for (std::size_t place = 0; place < count; ++place) {
    const float* row = &rows[place * columns_.width];
    for (std::size_t i = 0; i < mean_.size(); ++i) {
      const double distance = double{row[i]} - rows[i];
      sums[i] += distance;
      squares[i] += distance * distance;
    }
    float& so_far = returns_[place % returns_.size()];
    so_far = so_far * discount_ + row[columns_.reward];
    squared_returns += double{so_far} * so_far;
    if (row[columns_.ended] != 0) so_far = 0;
  }

  count_ += count;
  const auto added = static_cast<double>(count);
  const double share = added / static_cast<double>(count_);
  for (std::size_t i = 0; i < mean_.size(); ++i) {
    const double offset = sums[i] / added;
    const double shift = rows[i] + offset - mean_[i];
    const double variance = std::max(squares[i] / added - offset * offset, 0.0);
    variance_[i] =
        static_cast<float>(std::min((1 - share) * (variance_[i] + share * shift * shift) + share * variance, 1e38));
    mean_[i] = static_cast<float>(mean_[i] + share * shift);
  }
  return_size_ =
      static_cast<float>(std::sqrt((1 - share) * return_size_ * return_size_ + share * squared_returns / added));
}

std::vector<float> Normalizer::scale() const {
  std::vector<float> scales;
  scales.reserve(variance_.size());
  for (const float variance : variance_) scales.push_back(1 / std::sqrt(std::max(variance, 0.F) + 1e-8F));
  return scales;
}

float Normalizer::reward_scale() const { return 1 / (return_size_ + 1e-8F); }

void Normalizer::add_to(ml::TensorFile& file) const {
  file.metadata[key_prefix + "normalized_steps"] = std::to_string(count_);
  file.tensors["observation.variance"] = {{variance_.size()}, variance_};
  file.tensors["returns.running"] = {{returns_.size()}, returns_};
  file.tensors["returns.size"] = {{1}, {return_size_}};
}

void Normalizer::restore(const ml::TensorFile& file) {
  count_ = file.integer(key_prefix + "normalized_steps");
  mean_ = file.tensor("observation.mean", {mean_.size()}).values;
  variance_ = file.tensor("observation.variance", {variance_.size()}).values;
  returns_ = file.tensor("returns.running", {returns_.size()}).values;
  return_size_ = file.tensor("returns.size", {1}).values.front();
}

}  // namespace gimbal::rl::detail
