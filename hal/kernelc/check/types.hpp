#pragma once

#include <gimbal/backend_kit/tree.hpp>

#include <optional>

// What the compiler asks about types, beyond what a back end needs to.
namespace gimbal::kernelc {

using kit::Access;
using kit::Expression;
using kit::Number;
using kit::Scalar;
using kit::Statement;
using kit::Storage;
using kit::Type;
using kit::Variable;

/// Every kit::Struct that the compiler makes is one of these.
struct Struct : kit::Struct {
  std::string written_name;  ///< In a kernel and in C++.
  std::string cpp_namespace;
  bool built_in = false;          ///< It is from the library.
  bool holds_array = false;       ///< Other than a matrix's columns.
  bool has_common_layout = true;  ///< It holds no bool and no three-component vector.
  bool has_padding = false;
  std::size_t depth = 1;  ///< Of the structs within it.

  /// Fills in all that follows from `members`, by the rules that std430 and C++ share.
  void lay_out();
};

/// Null unless the type is a struct, or an array of them.
inline const Struct* struct_of(const Type& type) { return static_cast<const Struct*>(type.structure); }

/// `void`, a scalar or a vector.
std::optional<Type> core_type(std::string_view name);

/// A scalar or a vector that arithmetic takes.
bool is_number(const Type& type);
/// A scalar integer of any size.
bool is_integer(const Type& type);
/// An int or a uint.
bool is_index(const Type& type);
bool is_matrix(const Type& type);
/// Whether it is that struct of the library.
bool is_built_in(const Type& type, std::string_view name);
bool holds_array(const Type& type);
bool has_common_layout(const Type& type);
bool has_padding(const Type& type);

/// As a kernel spells it, with its extents.
std::string describe(const Type& type);
/// As generated C++ spells it, without its extents.
std::string cpp_name(const Type& type);

}  // namespace gimbal::kernelc
