#include <gimbal/compute/random.hpp>
#include <gimbal/ml/detail/batches.hpp>
#include <gimbal/support/rounding.hpp>

#include "batches.kernel.hpp"

namespace gimbal::ml::detail {

Batches::Batches(const hal::Device& device, std::uint64_t samples, std::uint64_t rows, std::uint64_t seed, Losses kept)
    : indices(device, rows, "batch indices"),
      row_losses(device, kept == Losses::kept ? rows : 0, "row losses"),
      losses(device, samples / rows, "batch losses"),
      samples_(static_cast<std::uint32_t>(samples)),
      seed_(seed),
      cursor_(device, divide_up(rows, 256), "batch cursor") {
  seek(0);
}

void Batches::choose(hal::Commands& commands, bool after_step) const {
  const uint4 seed = compute::random_state(seed_, 0);
  const uint4 sizes{static_cast<std::uint32_t>(indices.size()), in_epoch(), samples_,
                    static_cast<std::uint32_t>(row_losses.size())};
  commands.dispatch(batch_kernels::choose_batch, cursor_.size(), indices, cursor_, losses, row_losses,
                    uint2{seed.x, seed.y}, sizes, after_step ? 1U : 0U);
}

void Batches::seek(std::uint64_t done) const {
  cursor_.write(std::vector(cursor_.size(), uint2{static_cast<std::uint32_t>(done % in_epoch()),
                                                  static_cast<std::uint32_t>(done / in_epoch())}));
  hal::Commands commands = cursor_.device().record();
  choose(commands, false);
  cursor_.device().submit(commands);
}

}  // namespace gimbal::ml::detail
