#include "glsl_signature.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <utility>

namespace gimbal::hal::backend {

using detail::Access;

void check_signature(const detail::KernelSource& source, const GlslBindings& declared, bool vulkan) {
  constexpr ErrorCode code = ErrorCode::compile_failed;
  if (declared.lanes != source.lanes)
    fail(code, "its source has a local size of {}, but `lanes` is {}", declared.lanes, source.lanes);
  const auto views =
      std::ranges::count_if(source.parameters, [](const auto& each) { return each.access != Access::plain; });
  for (const std::uint32_t binding : declared.storage)
    if (std::cmp_greater_equal(binding, views))
      fail(code, "it has a storage block at binding {}, but takes {} views", binding, views);
  for (const std::uint32_t binding : declared.uniform)
    if (std::cmp_not_equal(binding, vulkan ? views : 0))
      fail(code, "it must have its uniform block at binding {}", vulkan ? views : 0);
  if (declared.uniform_bytes > round_up(source.argument_bytes, 16))
    fail(code, "its uniform block has {} bytes, but its plain arguments have {}", declared.uniform_bytes,
         source.argument_bytes);
}

}  // namespace gimbal::hal::backend
