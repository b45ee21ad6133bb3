#pragma once

#include <gimbal/compute/detail/region.hpp>

// An expression is a graph that is built at run time. Its C++ type says only what it yields, so long formulas cost the
// compiler little.
namespace gimbal::compute::detail {

// clang-format off
enum class Op : std::uint8_t {
  load, scalar, element_index, row_index, column_index,
  convert, negate, logical_not, bit_not, abs, sign, floor, ceil, round, trunc, sqrt, rsqrt, exp, exp2, log, log2,
  sin, cos, tan, asin, acos, atan, tanh, is_nan, is_inf,
  add, subtract, multiply, divide, remainder, min, max, pow, atan2, bit_and, bit_or, bit_xor, shift_left, shift_right,
  less, less_equal, equal, not_equal, logical_and, logical_or,
  where,
};
// clang-format on

struct Node;
using NodePointer = std::shared_ptr<const Node>;

NodePointer load_node(const Region& region);
NodePointer scalar_node(Type type, const void* value);
/// `value` is read again at each submit.
NodePointer live_node(Type type, std::shared_ptr<const void> value);
NodePointer make_node(Op op, Type type, NodePointer a = {}, NodePointer b = {}, NodePointer c = {});
/// Returns `node` itself if it has that type.
NodePointer convert_node(Type type, NodePointer node);

}  // namespace gimbal::compute::detail
