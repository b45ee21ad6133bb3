#include "normalizer.hpp"

#include "checkpoint.hpp"

namespace gimbal::rl::detail {

Normalizer::Normalizer(const hal::Device& device, const Columns& columns, const PpoDesc& desc)
    : round_{desc.environments, desc.horizon,  columns.width, columns.observations,
             columns.reward,    columns.ended, desc.discount},
      mean_(device, columns.observations, "observation means"),
      variance_(device, std::vector(columns.observations, 1.F), "observation variances"),
      scale_(device, std::vector(columns.observations, 1.F), "observation scales"),
      returns_(device, desc.environments, "running returns"),
      return_size_(device, 1, "return size") {}

void Normalizer::record(hal::Commands& commands, const ml::Floats& rows) const {
  const std::uint64_t columns = round_.observations + 1;
  const auto moments = commands.scratch<float2>(columns * round_.environments, "moments");
  commands.dispatch(normalizer_kernels::round_moments, columns * round_.environments, moments, returns_, rows, round_);
  commands.dispatch(normalizer_kernels::merge_moments, columns, mean_, variance_, scale_, return_size_, moments, rows,
                    round_, share_);
}

void Normalizer::apply(hal::Commands& commands, const ml::Floats& to, const ml::Floats& from) const {
  compute::assign(commands, to, clamp((from - mean_) * scale_, -Actor::largest_input, Actor::largest_input));
}

void Normalizer::count_round() {
  const std::uint64_t added = std::uint64_t{round_.environments} * round_.horizon;
  count_ += added;
  share_.set(static_cast<float>(static_cast<double>(added) / static_cast<double>(count_)));
}

void Normalizer::add_to(ml::TensorFile& file) const {
  file.metadata[key_prefix + "normalized_steps"] = std::to_string(count_);
  file.tensors["observation.variance"] = {{variance_.size()}, variance_.read()};
  file.tensors["returns.running"] = {{returns_.size()}, returns_.read()};
  file.tensors["returns.size"] = {{1}, return_size_.read()};
}

void Normalizer::restore(const ml::TensorFile& file) {
  count_ = file.integer(key_prefix + "normalized_steps");
  for (const auto& [name, array] : {std::pair{"observation.mean", &mean_},
                                    {"observation.scale", &scale_},
                                    {"observation.variance", &variance_},
                                    {"returns.running", &returns_},
                                    {"returns.size", &return_size_}})
    array->write(file.tensor(name, {array->size()}).values);
}

}  // namespace gimbal::rl::detail
