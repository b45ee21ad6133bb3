#include "emit.hpp"

#include <gimbal/hal/detail/rounding.hpp>

namespace gimbal::kernelc {

Descriptor::Descriptor(const Program& program, const Kernel& kernel) {
  std::set<std::size_t> used;
  program.collect_helpers(kernel, used);
  std::string helpers;
  for (const std::size_t index : used) helpers += program.helpers[index].text.device;
  source_ = {.name = kernel.name,
             .helpers = keep(std::move(helpers)),
             .body = kernel.text.device,
             .lanes = kernel.lanes,
             .shared_bytes = kernel.uses_collectives ? 4 * kernel.lanes : 0,
             .fast_math = kernel.fast_math,
             .uses_collectives = kernel.uses_collectives,
             .uses_doubles = kernel.uses_doubles,
             .uses_int64 = kernel.uses_int64};
  lay_out_parameters(kernel);
  for (const Symbol& array : kernel.shared) {
    shared_.push_back({keep(array.type.name()), array.name, keep(array.type.extents_text())});
    source_.shared_bytes += static_cast<std::uint32_t>(round_up(array.type.size(), 16));
  }
  source_.parameters = parameters_;
  source_.shared = shared_;

  std::string signature = fmt::format("{} {} {}", kernel.name, kernel.lanes, kernel.fast_math);
  for (const auto& each : parameters_)
    signature += fmt::format(",{} {} {}", static_cast<int>(each.access), each.type, each.name);
  for (const auto& each : shared_) signature += fmt::format(";{} {}{}", each.type, each.name, each.extents);
  using hal::detail::hash_text;
  source_.id = hash_text(source_.body, hash_text(source_.helpers, hash_text(signature)));
}

// By std140, where a struct starts and ends on 16 bytes.
void Descriptor::lay_out_parameters(const Kernel& kernel) {
  for (const Symbol& symbol : kernel.parameters) {
    const Type& type = symbol.type;
    hal::detail::Parameter parameter{
        symbol.name, keep(type.name()), symbol.access, static_cast<std::uint32_t>(type.size()), 0, symbol.per_item};
    if (symbol.access == Access::plain) {
      const std::uint32_t alignment = type.record ? 16 : type.alignment();
      parameter.offset = static_cast<std::uint32_t>(round_up(source_.argument_bytes, alignment));
      source_.argument_bytes = parameter.offset + static_cast<std::uint32_t>(round_up(parameter.size, alignment));
    }
    parameters_.push_back(parameter);
  }
}

}  // namespace gimbal::kernelc
