#include "descriptor.hpp"

#include <gimbal/support/rounding.hpp>

namespace gimbal::kit {

Descriptor::Descriptor(const Kernel& kernel, const std::set<const Variable*>& per_item) {
  constexpr std::uint32_t scratch_bytes_a_lane = 4;
  const bool collectives = !kernel.needs.collectives.empty();
  NeutralText neutral = neutral_text(kernel);
  source = {.name = keep(kernel.name),
            .helpers = keep(std::move(neutral.helpers)),
            .body = keep(std::move(neutral.body)),
            .lanes = kernel.lanes,
            .shared_bytes = collectives ? scratch_bytes_a_lane * kernel.lanes : 0,
            .fast_math = kernel.fast_math,
            .uses_collectives = collectives,
            .uses_doubles = kernel.needs.doubles,
            .uses_int64 = kernel.needs.int64,
            .tree = keep(write_kernel(kernel))};
  source.id = hal::detail::hash_text(source.tree);

  for (const Variable* parameter : kernel.parameters) add_parameter(*parameter, per_item.contains(parameter));
  source.parameters = parameters_;

  for (const Variable* array : kernel.shared) {
    shared_.push_back({keep(array->type.name()), keep(array->name), keep(array->type.extents_text())});
    source.shared_bytes += static_cast<std::uint32_t>(round_up(array->type.size(), 16));
  }
  source.shared = shared_;
}

// By std140, where a struct starts and ends on 16 bytes.
void Descriptor::add_parameter(const Variable& variable, bool per_item) {
  const Type& type = variable.type;
  hal::detail::Parameter parameter{.name = keep(variable.name),
                                   .type = keep(type.name()),
                                   .access = variable.access,
                                   .size = static_cast<std::uint32_t>(type.size()),
                                   .per_item = per_item};
  if (variable.access == Access::plain) {
    const std::uint32_t alignment = type.structure ? 16 : type.alignment();
    parameter.offset = static_cast<std::uint32_t>(round_up(source.argument_bytes, alignment));
    source.argument_bytes = parameter.offset + static_cast<std::uint32_t>(round_up(parameter.size, alignment));
  }
  parameters_.push_back(parameter);
}

}  // namespace gimbal::kit
