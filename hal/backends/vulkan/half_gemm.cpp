#include <fmt/format.h>
#include <gimbal/hal/backend_overrides.hpp>
#include <gimbal/support/rounding.hpp>

#include <bit>
#include <cstring>

#include "half_gemm_source.hpp"
#include "resources.hpp"

namespace gimbal::hal::backend::vulkan {

std::unique_ptr<Kernel> create_half_gemm(const Gpu& gpu, std::string_view operation,
                                         std::span<const std::byte> description) {
  LargeGemmOverride large;
  if (operation != LargeGemmOverride::operation || description.size() != sizeof large) return nullptr;
  std::memcpy(&large, description.data(), sizeof large);
  constexpr std::uint32_t shared_bytes = 44 * 1024;  // As half_gemm.comp declares.
  if (large.halves == 0 || !gpu.chip.multiplies_halves || gpu.chip.info.limits.shared_bytes < shared_bytes)
    return nullptr;

  const GemmOverride& gemm = large.gemm;
  std::string text = "#version 450\n";
  for (const auto& [name, value] : {std::pair{"ROWS", gemm.rows.count},
                                    {"COLUMNS", gemm.columns.count},
                                    {"DEPTH", gemm.depth},
                                    {"C_STRIDE", gemm.c_stride}})
    text += fmt::format("#define {} {}u\n", name, value);
  for (const auto& [name, value] : {std::pair{"ALPHA", gemm.alpha}, {"BETA", gemm.beta}, {"SLOPE", gemm.slope}})
    text += fmt::format("#define {} uintBitsToFloat({}u)\n", name, std::bit_cast<std::uint32_t>(value));
  text += fmt::format("#define HAS_BIAS {}\n{}", large.has_bias, half_gemm_source);

  const std::uint64_t groups = divide_up(gemm.rows.count, 128) * divide_up(gemm.columns.count, 128);
  return std::make_unique<Kernel>(gpu, text, 3 + large.has_bias, static_cast<std::uint32_t>(groups));
}

}  // namespace gimbal::hal::backend::vulkan
