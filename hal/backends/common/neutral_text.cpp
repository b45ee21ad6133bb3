#include "neutral_text.hpp"

#include <fmt/format.h>

namespace gimbal::hal::backend {

std::string settings_text(const detail::KernelSource& source, std::uint32_t lanes, bool subgroups) {
  return fmt::format(
      "#define K_LANES {}u\n#define K_SUBGROUPS {:d}\n#define K_FAST_MATH {:d}\n#define K_DOUBLES {:d}\n", lanes,
      subgroups, source.fast_math, source.uses_doubles);
}

std::string collectives_text(const detail::KernelSource& source) {
  std::string text;
  for (const std::string_view kind : {"sum", "min", "max", "scan", "rank"}) {
    for (const std::string_view type : {"float", "int", "uint"}) {
      const std::string name = fmt::format("k_group_{}_{}", kind, type);
      if (!source.uses_collectives || source.body.find(name) == std::string_view::npos) continue;
      const bool real = type == "float";
      const std::string combine = kind[0] == 'm' ? fmt::format("k_{}{}(a, b)", real ? "" : "i", kind) : "((a) + (b))";
      text += fmt::format(
          "#define K_NAME {}\n#define K_TYPE {}\n#define K_COMBINE(a, b) {}\n#define K_PACK(x) ({}(x))\n"
          "#define K_UNPACK(x) (k_{}(x))\n#define K_SCANS {:d}\n#define K_RANKS {:d}\n{}",
          name, type, combine, real ? "k_float_bits" : "k_uint", real ? "bits_float" : type,
          kind == "scan" || kind == "rank", kind == "rank", prelude("collective"));
    }
  }
  return text;
}

std::string shared_text(const detail::KernelSource& source, std::string_view qualifier) {
  std::string text;
  for (const detail::SharedArray& array : source.shared)
    text += fmt::format("{} {} s_{}{};\n", qualifier, neutral_type(array.type), array.name, array.extents);
  if (source.uses_collectives) text += fmt::format("{} uint k_scratch[{}];\n", qualifier, source.lanes);
  return text;
}

std::string body_text(const detail::KernelSource& source, std::string_view group) {
  return fmt::format(
      "  uint k_lane = K_LANE;\n  uint k_group = k_first_group + {};\n{}{}\n}}\n", group,
      source.lanes != 0 ? "" : "  uint k_item = k_group * K_LANES + k_lane;\n  if (k_item >= k_count) return;\n",
      source.body);
}

std::string neutral_type(std::string_view type) {
  for (const std::string_view own :
       {"float", "float2", "float4", "int", "int2", "int4", "uint", "uint2", "uint4", "double", "long", "ulong"})
    if (type == own) return std::string(type);
  return fmt::format("u_{}", type);
}

}  // namespace gimbal::hal::backend
