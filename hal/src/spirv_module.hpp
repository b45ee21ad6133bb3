#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

// Reads the declarations in what glslang writes. It is all inline, since the shader tool and back ends use it too.
namespace gimbal::hal::spirv {

// Numbers from the SPIR-V specification.
enum Opcode : std::uint32_t {
  op_name = 5,
  op_execution_mode = 16,
  op_capability = 17,
  op_type_bool = 20,
  op_type_int = 21,
  op_type_float = 22,
  op_type_vector = 23,
  op_type_matrix = 24,
  op_type_sampled_image = 27,
  op_type_array = 28,
  op_type_struct = 30,
  op_type_pointer = 32,
  op_constant = 43,
  op_spec_constant = 50,
  op_function_call = 57,
  op_variable = 59,
  op_load = 61,
  op_access_chain = 65,
  op_decorate = 71,
  op_member_decorate = 72,
};
enum Decoration : std::uint32_t {
  row_major = 4,
  array_stride = 6,
  matrix_stride = 7,
  flat = 14,
  per_sample_input = 17,
  location = 30,
  binding = 33,
  descriptor_set = 34,
  member_offset = 35,
};
enum class Storage : std::uint32_t {
  opaque = 0,
  input = 1,
  uniform = 2,
  output = 3,
  shared = 4,
  push_constant = 9,
  buffer = 12
};
enum class Capability : std::uint32_t { float64 = 10, int64 = 11, extended_gather = 25 };

using Decorations = std::map<std::uint32_t, std::uint32_t>;

/// A type, constant or variable.
struct Node {
  std::uint32_t opcode = 0;
  std::span<const std::uint32_t> operands;  ///< The words after the opcode's.
  std::string name;
  Decorations decorations;
  std::map<std::uint32_t, Decorations> members;
  bool used = false;

  Storage storage() const { return static_cast<Storage>(operands[2]); }
};

/// Points into the words that it was made from.
class Declarations {
public:
  explicit Declarations(std::span<const std::uint32_t> words) {
    constexpr std::size_t header_words = 5;
    for (std::size_t at = header_words; at < words.size(); at += words[at] >> 16) {
      const std::size_t length = words[at] >> 16;
      if (length == 0 || length > words.size() - at) break;
      read(words[at] & 0xffff, words.subspan(at + 1, length - 1));
    }
  }

  std::vector<const Node*> variables() const {
    std::vector<const Node*> found;
    for (const auto& [id, each] : nodes_)
      if (each.opcode == op_variable) found.push_back(&each);
    return found;
  }
  bool needs(Capability capability) const { return std::ranges::count(capabilities_, capability) != 0; }
  std::uint64_t lanes() const { return lanes_; }

  const Node& node(std::uint32_t id) const { return nodes_.at(id); }
  const Node& type_of(const Node& variable) const { return node(node(variable.operands[0]).operands[2]); }
  const Node& element(const Node& type) const { return node(type.operands[1]); }
  /// 1 where it is an expression of specialisation constants.
  std::uint64_t array_length(const Node& type) const {
    const auto length = nodes_.find(type.operands[2]);
    return length != nodes_.end() && length->second.opcode != 0 ? length->second.operands[2] : 1;
  }

  /// Up to the last byte of a type that has an explicit layout. `member` is how a struct holds it.
  std::uint64_t block_bytes(const Node& type, const Decorations& member = {}) const {
    if (type.opcode == op_type_vector) return type.operands[2] * block_bytes(element(type));
    if (type.opcode == op_type_matrix)
      return std::uint64_t{member.at(matrix_stride)} * (member.contains(row_major) ? element(type) : type).operands[2];
    if (type.opcode == op_type_array) return type.decorations.at(array_stride) * array_length(type);
    if (type.opcode != op_type_struct) return type.opcode == op_type_bool ? 4 : type.operands[1] / 8;
    const Decorations& last = type.members.rbegin()->second;
    return last.at(member_offset) + block_bytes(node(type.operands.back()), last);
  }

private:
  void read(std::uint32_t opcode, std::span<const std::uint32_t> operands) {
    constexpr std::uint32_t local_size = 17;
    const auto define = [&](std::uint32_t id) {
      nodes_[id].opcode = opcode;
      nodes_[id].operands = operands;
    };
    if (opcode == op_capability) capabilities_.push_back(static_cast<Capability>(operands[0]));
    if (opcode == op_execution_mode && operands[1] == local_size)
      lanes_ = std::uint64_t{operands[2]} * operands[3] * operands[4];
    if (opcode >= op_type_bool && opcode <= op_type_pointer) define(operands[0]);
    if (opcode == op_constant || opcode == op_spec_constant || opcode == op_variable) define(operands[1]);
    if (opcode == op_name) nodes_[operands[0]].name = reinterpret_cast<const char*>(&operands[1]);
    if (opcode == op_decorate) nodes_[operands[0]].decorations[operands[1]] = operands.back();
    if (opcode == op_member_decorate) nodes_[operands[0]].members[operands[1]][operands[2]] = operands.back();
    if (opcode == op_load || opcode == op_access_chain) nodes_[operands[2]].used = true;
    if (opcode == op_function_call)
      for (const std::uint32_t argument : operands.subspan(3)) nodes_[argument].used = true;
  }

  std::map<std::uint32_t, Node> nodes_;  ///< By id.
  std::vector<Capability> capabilities_;
  std::uint64_t lanes_ = 0;
};

}  // namespace gimbal::hal::spirv
