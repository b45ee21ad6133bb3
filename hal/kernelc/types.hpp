#pragma once

#include "tokens.hpp"

namespace gimbal::kernelc {

enum class Base : std::uint8_t { none, boolean, int32, uint32, float32, int64, uint64, float64, record };

struct Struct;

struct Type {
  Base base = Base::none;
  std::uint32_t width = 1;  ///< Above 1 for a vector.
  const Struct* record = nullptr;
  std::vector<std::uint32_t> extents;  ///< Of an array, outermost first.

  bool operator==(const Type&) const = default;
  bool is_array() const { return !extents.empty(); }
  bool is_vector() const { return !is_array() && width > 1; }
  bool is(Base scalar) const { return !is_array() && width == 1 && base == scalar; }
  /// A numeric scalar or vector.
  bool is_number() const { return !is_array() && base >= Base::int32 && base <= Base::float64; }
  bool is_integer() const { return is_number() && width == 1 && base != Base::float32 && base != Base::float64; }
  bool is_index() const { return is(Base::int32) || is(Base::uint32); }
  bool holds_array() const;
  /// False for bool and three-component vectors, and for what holds them.
  bool has_common_layout() const;
  bool has_padding() const;
  std::uint64_t size() const;
  std::uint32_t alignment() const;
  /// Without the extents.
  std::string name() const;
  std::string cpp_name() const;
  std::string extents_text() const;
  std::string describe() const { return name() + extents_text(); }
};

struct Member {
  std::string_view name;
  Type type;
};

struct Struct {
  std::string_view name;
  std::string cpp_namespace;
  std::vector<Member> members;
  std::uint64_t size = 0;
  std::uint32_t alignment = 1;
  bool holds_array = false;
  bool has_common_layout = true;
  bool has_padding = false;

  /// Fills in the fields after `members`, by the rules that std430 and C++ share.
  void lay_out();
};

std::optional<Type> built_in_type(std::string_view name);

}  // namespace gimbal::kernelc
