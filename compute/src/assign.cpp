#include "fusion.hpp"
#include "storage.hpp"

#include <gimbal/support/fail.hpp>

#include <algorithm>

namespace gimbal::compute {
namespace detail {
namespace {

void check_statement(const hal::Commands& commands, const Statement& statement) {
  check_device("assign", commands, statement.target);
  for (const Node* node : nodes_of(statement.value)) {
    if (node->type == Type::float64 && !commands.device().info().capabilities.doubles)
      fail(ErrorCode::unsupported, "assign: the formula for {} uses doubles, which {} lacks. Use floats",
           describe(statement.target), commands.device().info().name);
    if (node->op != Op::load) continue;
    check_device("assign", commands, node->region);
    fitted(node->region, statement.target);
  }
}

/// Passes one statement on to a Fusion, first moving to temporaries the parts that one kernel could not take with it.
class Splitter {
public:
  Splitter(hal::Commands& commands, Fusion& fusion, const Region& target)
      : commands_(commands), fusion_(fusion), target_(target) {}

  void assign(const NodePointer& formula) {
    Part& part = bounded(formula);
    // Lanes would otherwise read elements that other lanes write.
    const auto clashes = [&](const Region& read) { return overlap(read, target_) && !same_elements(read, target_); };
    if (std::ranges::any_of(part.reads.regions, clashes)) spill(part);
    fusion_.add({target_, part.node}, part.reads);
  }

private:
  struct Part {
    NodePointer node;
    Bindings reads;
  };

  /// A formula with the value of `node` that fits one kernel.
  Part& bounded(const NodePointer& node) {
    if (const auto found = parts_.find(node.get()); found != parts_.end()) return found->second;
    std::vector<Part*> inputs;
    for (const NodePointer& input : node->inputs)
      if (input) inputs.push_back(&bounded(input));

    Part part = join(node, inputs);
    while (!part.reads.fit(commands_.device().info().limits, true)) {
      spill(**std::ranges::max_element(
          inputs, {}, [](const Part* input) { return input->reads.regions.size() + input->reads.scalars.size(); }));
      part = join(node, inputs);
    }
    return parts_[node.get()] = std::move(part);
  }

  Part join(const NodePointer& node, const std::vector<Part*>& inputs) const {
    Part part{.node = node};
    if (node->op == Op::load) part.reads.add(fitted(node->region, target_));
    if (node->op == Op::scalar) part.reads.add(node);
    std::array<NodePointer, 3> nodes;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      nodes[i] = inputs[i]->node;
      part.reads.add(inputs[i]->reads);
    }
    if (nodes != node->inputs) part.node = make_node(node->op, node->type, nodes[0], nodes[1], nodes[2]);
    return part;
  }

  void spill(Part& part) {
    const Type type = part.node->type;
    const Type stored = type == Type::boolean ? Type::uint32 : type;
    const Region place = temporary(commands_, {stored, size_of(stored)}, target_.rows, target_.columns, target_.matrix);
    fusion_.add({place, convert_node(stored, part.node)}, part.reads);
    part = {convert_node(type, load_node(place)), {.regions = {place}}};
  }

  hal::Commands& commands_;
  Fusion& fusion_;
  const Region& target_;
  std::map<const Node*, Part> parts_;
};

}  // namespace
}  // namespace detail

void assign(hal::Commands& commands, const std::vector<Statement>& statements) {
  for (const Statement& statement : statements) detail::check_statement(commands, statement);
  detail::Fusion fusion(commands);
  for (const Statement& statement : statements)
    if (statement.target.size() != 0) detail::Splitter(commands, fusion, statement.target).assign(statement.value);
  fusion.flush();
}

void assign(const std::vector<Statement>& statements) {
  if (statements.empty()) return;
  const hal::Device& device = statements[0].target.device();
  hal::Commands commands = device.record();
  assign(commands, statements);
  device.submit(commands);
}

}  // namespace gimbal::compute
