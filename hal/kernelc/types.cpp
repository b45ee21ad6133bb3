#include "types.hpp"

#include <gimbal/hal/detail/rounding.hpp>

#include <algorithm>
#include <array>

namespace gimbal::kernelc {
namespace {

struct Scalar {
  std::string_view name;
  std::string_view cpp_name;
  std::uint32_t size;
};

// In the order of Base.
constexpr std::array<Scalar, 8> scalars{{{"void", "void", 1},
                                         {"bool", "bool", 4},
                                         {"int", "std::int32_t", 4},
                                         {"uint", "std::uint32_t", 4},
                                         {"float", "float", 4},
                                         {"long", "std::int64_t", 8},
                                         {"ulong", "std::uint64_t", 8},
                                         {"double", "double", 8}}};

const Scalar& scalar_of(const Type& type) { return scalars.at(static_cast<std::size_t>(type.base)); }

}  // namespace

bool Type::holds_array() const { return is_array() || (record && record->holds_array); }
bool Type::has_common_layout() const { return record ? record->has_common_layout : base > Base::boolean && width != 3; }
bool Type::has_padding() const { return record && record->has_padding; }
std::uint32_t Type::alignment() const { return record ? record->alignment : scalar_of(*this).size * width; }

std::uint64_t Type::size() const {
  std::uint64_t bytes = record ? record->size : alignment();
  for (const std::uint32_t extent : extents) bytes *= extent;
  return bytes;
}

std::string Type::name() const {
  if (record) return std::string(record->name);
  return std::string(scalar_of(*this).name) + (width > 1 ? std::to_string(width) : "");
}

std::string Type::cpp_name() const {
  if (record) return fmt::format("::{}::{}", record->cpp_namespace, record->name);
  return width > 1 ? "::gimbal::" + name() : std::string(scalar_of(*this).cpp_name);
}

std::string Type::extents_text() const {
  std::string text;
  for (const std::uint32_t extent : extents) text += fmt::format("[{}]", extent);
  return text;
}

void Struct::lay_out() {
  std::uint64_t used = 0;
  for (const Member& member : members) {
    size = round_up(size, member.type.alignment()) + member.type.size();
    used += member.type.size();
    alignment = std::max(alignment, member.type.alignment());
    holds_array |= member.type.holds_array();
    has_common_layout &= member.type.has_common_layout();
    has_padding |= member.type.has_padding();
  }
  size = round_up(size, alignment);
  has_padding |= size != used;
}

std::optional<Type> built_in_type(std::string_view name) {
  std::uint32_t width = 1;
  if (!name.empty() && name.back() >= '2' && name.back() <= '4') {
    width = name.back() - '0';
    name.remove_suffix(1);
  }
  const auto base = static_cast<Base>(std::ranges::find(scalars, name, &Scalar::name) - scalars.begin());
  if (base == Base::record || (width > 1 && (base < Base::int32 || base > Base::float32))) return std::nullopt;
  return Type{base, width};
}

}  // namespace gimbal::kernelc
