#include "types.hpp"

#include <fmt/format.h>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

namespace gimbal::kernelc {

void Struct::lay_out() {
  std::uint64_t used = 0;
  for (kit::Member& member : members) {
    const Type& type = member.type;
    member.offset = static_cast<std::uint32_t>(round_up(size, type.alignment()));
    size = member.offset + type.size();
    used += type.size();
    alignment = std::max(alignment, type.alignment());

    holds_array |= !built_in && kernelc::holds_array(type);
    has_common_layout &= kernelc::has_common_layout(type);
    has_padding |= kernelc::has_padding(type);
    if (type.structure) depth = std::max(depth, struct_of(type)->depth + 1);
  }

  size = round_up(size, alignment);
  has_padding |= size != used;
}

std::optional<Type> core_type(std::string_view name) {
  static const auto all = [] {
    std::vector<std::pair<std::string, Type>> types;
    for (const Scalar scalar : {Scalar::none, Scalar::boolean, Scalar::int64, Scalar::uint64, Scalar::float64})
      types.emplace_back(Type{scalar}.name(), Type{scalar});
    for (const Scalar scalar : {Scalar::int32, Scalar::uint32, Scalar::float32})
      for (std::uint32_t width = 1; width <= 4; ++width)
        types.emplace_back(Type{scalar, width}.name(), Type{scalar, width});
    return types;
  }();

  for (const auto& [spelling, type] : all)
    if (spelling == name) return type;
  return std::nullopt;
}

bool is_number(const Type& type) {
  return !type.is_array() && !type.structure && type.scalar != Scalar::none && type.scalar != Scalar::boolean;
}

bool is_integer(const Type& type) { return is_number(type) && type.width == 1 && !type.is_real(); }
bool is_index(const Type& type) { return type.is(Scalar::int32) || type.is(Scalar::uint32); }
bool is_matrix(const Type& type) { return is_built_in(type, "float3x3") || is_built_in(type, "float4x4"); }

bool is_built_in(const Type& type, std::string_view name) {
  const Struct* structure = struct_of(type);
  return structure && !type.is_array() && structure->built_in && structure->written_name == name;
}

bool holds_array(const Type& type) { return type.is_array() || (type.structure && struct_of(type)->holds_array); }
bool has_padding(const Type& type) { return type.structure && struct_of(type)->has_padding; }

bool has_common_layout(const Type& type) {
  if (type.structure) return struct_of(type)->has_common_layout;
  return type.scalar != Scalar::none && type.scalar != Scalar::boolean && type.width != 3;
}

std::string describe(const Type& type) {
  return (type.structure ? struct_of(type)->written_name : type.name()) + type.extents_text();
}

std::string cpp_name(const Type& type) {
  if (const Struct* structure = struct_of(type))
    return fmt::format("::{}::{}", structure->cpp_namespace, structure->written_name);
  if (type.width > 1) return "::gimbal::" + type.name();

  // clang-format off
  switch (type.scalar) {
    case Scalar::int32: return "std::int32_t";
    case Scalar::uint32: return "std::uint32_t";
    case Scalar::int64: return "std::int64_t";
    case Scalar::uint64: return "std::uint64_t";
    default: return type.name();
  }
  // clang-format on
}

}  // namespace gimbal::kernelc
