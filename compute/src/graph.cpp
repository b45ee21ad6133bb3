#include "graph.hpp"

#include <gimbal/support/fail.hpp>

#include <cstring>
#include <unordered_set>

namespace gimbal::compute {
namespace detail {
namespace {

// Nodes are walked and freed by recursion.
constexpr std::uint32_t deepest_formula = 1000;

void collect(const Node* node, std::unordered_set<const Node*>& seen, std::vector<const Node*>& order) {
  if (node == nullptr || !seen.insert(node).second) return;
  for (const NodePointer& input : node->inputs) collect(input.get(), seen, order);
  order.push_back(node);
}

}  // namespace

NodePointer load_node(const Region& region) {
  return std::make_shared<Node>(Node{.op = Op::load, .type = region.format.type, .region = region});
}

NodePointer scalar_node(Type type, const void* value) {
  if (type == Type::boolean)
    return convert_node(type, Expression<std::uint32_t>(*static_cast<const bool*>(value) ? 1 : 0).node());
  auto node = std::make_shared<Node>(Node{.type = type});
  std::memcpy(&node->number, value, size_of(type));
  return node;
}

NodePointer live_node(Type type, std::shared_ptr<const void> value) {
  return std::make_shared<Node>(Node{.type = type, .live = std::move(value)});
}

NodePointer make_node(Op op, Type type, NodePointer a, NodePointer b, NodePointer c) {
  // Devices disagree on the remainder of a negative number, but not on the quotient.
  if (op == Op::remainder)
    return make_node(Op::subtract, type, a, make_node(Op::multiply, type, make_node(Op::divide, type, a, b), b));
  auto node =
      std::make_shared<Node>(Node{.op = op, .type = type, .inputs = {std::move(a), std::move(b), std::move(c)}});
  for (const NodePointer& input : node->inputs)
    if (input) node->depth = std::max(node->depth, input->depth + 1);
  if (node->depth > deepest_formula)
    fail(ErrorCode::limit_exceeded, "A formula nests more than {} operations. Assign a part of it to an array first",
         deepest_formula);
  return node;
}

NodePointer convert_node(Type type, NodePointer node) {
  return node->type == type ? std::move(node) : make_node(Op::convert, type, std::move(node));
}

std::vector<const Node*> nodes_of(const NodePointer& root) {
  std::unordered_set<const Node*> seen;
  std::vector<const Node*> order;
  collect(root.get(), seen, order);
  return order;
}

}  // namespace detail

Expression<std::uint32_t> element_index() { return detail::apply<std::uint32_t, void>(detail::Op::element_index); }
Expression<std::uint32_t> row_index() { return detail::apply<std::uint32_t, void>(detail::Op::row_index); }
Expression<std::uint32_t> column_index() { return detail::apply<std::uint32_t, void>(detail::Op::column_index); }

}  // namespace gimbal::compute
