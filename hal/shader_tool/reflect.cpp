#include "shader_tool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "spirv_module.hpp"

// Reads the SPIR-V itself, because Vulkan's idea of a used resource is wider than that of glslang's reflection.
namespace gimbal::shader_tool {
namespace {

using namespace hal::spirv;

// Numbers from the SPIR-V specification.
constexpr std::uint32_t dimension_2d = 1;
constexpr std::uint32_t dimension_cube = 3;
constexpr std::uint32_t max_varyings = 15;  // The floor of GL ES 3.2.

class Reflector : Declarations {
public:
  explicit Reflector(Compiled& shader) : Declarations(shader.spirv), shader_(shader) {}

  void run() {
    if (needs(Capability::extended_gather)) {
      const bool four = shader_.source.find_word("textureGatherOffsets") != std::string::npos;
      refuse(four ? "textureGatherOffsets" : "textureGatherOffset",
             "does not port: it is optional on Vulkan, unless it has one constant offset");
    }

    for (const Node* variable : variables()) {
      const Node& type = type_of(*variable);
      const Storage storage = variable->storage();
      if (storage == Storage::uniform) add_block(*variable, type);
      if (storage == Storage::opaque) add_texture(*variable, type);
      if ((storage == Storage::input || storage == Storage::output) && variable->decorations.contains(location))
        add_locations(*variable, type, storage == Storage::input);
    }
  }

private:
  std::uint64_t locations_in(const Node& type) const {
    if (type.opcode == op_type_matrix) return type.operands[2];
    if (type.opcode == op_type_array) return array_length(type) * locations_in(element(type));
    if (type.opcode != op_type_struct) return 1;
    std::uint64_t sum = 0;
    for (const std::uint32_t member : type.operands.subspan(1)) sum += locations_in(node(member));
    return sum;
  }

  [[noreturn]] void refuse(const std::string& name, const std::string& reason) const {
    shader_.source.refuse_at(shader_.source.find_word(name), fmt::format("'{}' {}", name, reason));
  }

  /// The variable's place among the `count` bindings from `first`, which it must have to itself.
  std::uint32_t claim_binding(const Node& variable, const std::string& name, std::size_t first, std::size_t count) {
    const auto found = variable.decorations.find(binding);
    if (found == variable.decorations.end() || found->second < first || found->second >= first + count)
      refuse(name, fmt::format("needs a binding from {} to {}", first, first + count - 1));
    if (variable.used)
      if (const auto [owner, added] = owners_.emplace(found->second, name); !added)
        refuse(name, fmt::format("shares binding {} with '{}'", found->second, owner->second));
    return found->second - static_cast<std::uint32_t>(first);
  }

  void add_block(const Node& variable, const Node& type) {
    if (type.opcode != op_type_struct) refuse(variable.name, "is an array of uniform blocks; put the array inside one");
    const std::uint32_t slot = claim_binding(variable, type.name, 0, hal::max_uniform_blocks);
    const std::uint64_t bytes = block_bytes(type);
    if (bytes > hal::max_uniform_bytes)
      refuse(type.name, fmt::format("has {} bytes, but a uniform block holds {}", bytes, hal::max_uniform_bytes));
    if (variable.used) shader_.uniform_bytes[slot] = static_cast<std::uint32_t>(bytes);
  }

  bool is_hal_texture(const Node& type) const {
    if (type.opcode != op_type_sampled_image) return false;
    const Node& image = element(type);
    const std::uint32_t dimension = image.operands[2];
    const bool arrayed = image.operands[4] != 0;
    const bool multisampled = image.operands[5] != 0;
    return element(image).opcode == op_type_float &&
           (dimension == dimension_2d ? !(arrayed && multisampled) : dimension == dimension_cube && !arrayed);
  }

  void add_texture(const Node& variable, const Node& type) {
    if (!is_hal_texture(type))
      refuse(variable.name,
             "must be one sampler2D, sampler2DArray or samplerCube, a Shadow form of those, or a sampler2DMS");
    const std::uint32_t slot = claim_binding(variable, variable.name, hal::max_uniform_blocks, hal::max_textures);
    if (!variable.used) return;
    shader_.texture_mask |= 1U << slot;

    const auto image = element(type).operands;
    shader_.samplers[slot] =
        fmt::format("sampler{}{}{}{}", image[2] == dimension_cube ? "Cube" : "2D", image[5] != 0 ? "MS" : "",
                    image[4] != 0 ? "Array" : "", image[3] == 1 ? "Shadow" : "");
  }

  /// Vulkan wants an attribute for every input that is declared, read or not.
  void add_locations(const Node& variable, const Node& type, bool is_input) {
    if (variable.decorations.contains(per_sample_input))
      refuse(variable.name, "does not port: shading each sample is optional on Vulkan");
    const bool vertex = shader_.stage == hal::ShaderStage::vertex;
    const std::size_t limit = vertex != is_input ? max_varyings : vertex ? hal::max_attributes : hal::max_color_targets;
    const std::uint64_t first = variable.decorations.at(location);
    const std::uint64_t count = locations_in(type);
    if (first + count > limit) refuse(variable.name, fmt::format("must lie within locations 0 to {}", limit - 1));

    const std::uint32_t mask = ((1U << count) - 1) << first;
    (is_input ? shader_.input_mask : shader_.output_mask) |= mask;
    if (vertex != is_input) return;
    const Node* scalar = &type;
    while (scalar->opcode == op_type_vector || scalar->opcode == op_type_matrix || scalar->opcode == op_type_array)
      scalar = &element(*scalar);
    if (scalar->opcode != op_type_int) return;
    if (!vertex) refuse(variable.name, "must be of floats, as every target's format is");
    if (scalar->operands[2] != 0)
      refuse(variable.name, "must be of floats or unsigned integers, as every vertex format is");
    shader_.uint_input_mask |= mask;
  }

  Compiled& shader_;
  std::map<std::uint32_t, std::string> owners_;
};

}  // namespace

void reflect(Compiled& shader) { Reflector(shader).run(); }

}  // namespace gimbal::shader_tool
