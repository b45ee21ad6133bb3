// Creates and validates textures, samplers, pipelines and surfaces.
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

#include <gimbal/support/system.hpp>
#include "core.hpp"
#include "spirv_module.hpp"

namespace gimbal::hal {

using namespace detail;

namespace {

struct FormatFacts {
  std::string_view name;
  std::uint32_t bytes;
  bool filters;
};

const FormatFacts& facts_of(Format format) {
  static constexpr std::array<FormatFacts, 11> table{{{"none", 0, false},
                                                      {"r8", 1, true},
                                                      {"rg8", 2, true},
                                                      {"rgba8", 4, true},
                                                      {"rgba8_srgb", 4, true},
                                                      {"r16f", 2, true},
                                                      {"rg16f", 4, true},
                                                      {"rgba16f", 8, true},
                                                      {"r32f", 4, false},
                                                      {"rgba32f", 16, false},
                                                      {"depth32f", 4, false}}};

  const auto index = static_cast<std::size_t>(format);
  if (index >= table.size()) fail(ErrorCode::invalid_argument, "{} is not a texture format", index);
  return table[index];
}

std::uint32_t attribute_bytes(VertexFormat format) {
  switch (format) {
    case VertexFormat::float4:
      return 16;
    case VertexFormat::float3:
      return 12;
    case VertexFormat::float2:
    case VertexFormat::uint16x4:
      return 8;
    default:
      return 4;
  }
}

/// Throws, naming the object being made, unless a condition holds.
struct Demand {
  std::string_view noun;
  std::string_view label;
  void operator()(bool holds, std::string_view rule, ErrorCode code = ErrorCode::invalid_argument) const {
    if (!holds) fail(code, "cannot create {} '{}': {}", noun, label, rule);
  }
};

constexpr std::string_view unknown_enumerator = "a field holds a value that its enum does not have";

TextureDesc resolve_texture(TextureDesc desc, const Limits& limits) {
  const Demand demand{"texture", desc.label};
  demand(desc.width != 0 && desc.height != 0 && desc.layers != 0, "its width, height and layers must be at least 1");
  demand(desc.kind <= TextureKind::cube, unknown_enumerator);
  demand(pixel_bytes(desc.format) != 0, "it needs a format");
  if (std::max(desc.width, desc.height) > limits.texture_size || desc.layers > limits.texture_layers) {
    demand(false,
           fmt::format("it is {}x{} with {} layers, but the limits are {} a side (limits.texture_size) and {} layers",
                       desc.width, desc.height, desc.layers, limits.texture_size, limits.texture_layers),
           ErrorCode::limit_exceeded);
  }

  if (desc.kind == TextureKind::cube) {
    demand(desc.width == desc.height && (desc.layers == 1 || desc.layers == 6), "a cube has six square faces");
    desc.layers = 6;
  }

  demand(desc.kind != TextureKind::plain || desc.layers == 1, "only TextureKind::array takes more than one layer");
  const auto all_levels = static_cast<std::uint32_t>(std::bit_width(std::max(desc.width, desc.height)));
  if (desc.levels == 0) desc.levels = all_levels;
  demand(desc.levels <= all_levels, "it has more levels than its size allows; pass 0 for all of them");
  demand(desc.samples == 1 || desc.samples == 4, "it must have 1 or 4 samples");
  demand(desc.samples == 1 || (desc.kind == TextureKind::plain && desc.levels == 1),
         "a multisampled texture is plain and has one level");
  return desc;
}

std::uint64_t texture_bytes(const TextureDesc& desc) {
  std::uint64_t pixels = 0;
  for (std::uint32_t level = 0; level < desc.levels; ++level)
    pixels += std::uint64_t{std::max(desc.width >> level, 1U)} * std::max(desc.height >> level, 1U);
  return pixels * desc.layers * desc.samples * pixel_bytes(desc.format);
}

void check_targets(const PipelineDesc& desc, const Demand& demand) {
  bool ended = false;
  for (const Format format : desc.colors) {
    ended = ended || format == Format::none;
    if (format == Format::none) continue;
    demand(!ended && format != Format::depth32f, "its colours must be colour formats, with no gaps");
    demand(can_filter(format) || desc.blend == Blend::none, "32-bit float targets do not blend; use a 16-bit one");
  }
  demand(desc.depth == Format::none || desc.depth == Format::depth32f, "its depth must be depth32f or none");
  demand(desc.samples == 1 || desc.samples == 4, "it must have 1 or 4 samples");
}

/// As GLSL spells it, less the names of a struct and its members.
std::string spell_type(const spirv::Declarations& module, const spirv::Node& type) {
  if (type.opcode == spirv::op_type_array)
    return fmt::format("{}[{}]", spell_type(module, module.element(type)), module.array_length(type));
  if (type.opcode == spirv::op_type_matrix)
    return fmt::format("mat{}x{}", type.operands[2], module.element(type).operands[2]);
  if (type.opcode == spirv::op_type_vector) {
    const std::string scalar = spell_type(module, module.element(type));
    return fmt::format("{}vec{}", scalar == "float" ? "" : scalar.substr(0, 1), type.operands[2]);
  }

  if (type.opcode == spirv::op_type_int) return type.operands[2] != 0 ? "int" : "uint";
  if (type.opcode != spirv::op_type_struct) return "float";
  std::string members;
  for (std::uint32_t i = 0; i + 1 < type.operands.size(); ++i) {
    const bool flat = type.members.contains(i) && type.members.at(i).contains(spirv::flat);
    members += fmt::format("{}{}; ", flat ? "flat " : "", spell_type(module, module.node(type.operands[i + 1])));
  }
  return fmt::format("{{ {}}}", members);
}

/// The type of each input or output, by its first location.
std::map<std::uint32_t, std::string> varyings(const Shader& shader, spirv::Storage side) {
  const spirv::Declarations module(shader.spirv);
  std::map<std::uint32_t, std::string> types;
  for (const spirv::Node* variable : module.variables()) {
    if (variable->storage() != side || !variable->decorations.contains(spirv::location)) continue;
    types[variable->decorations.at(spirv::location)] =
        (variable->decorations.contains(spirv::flat) ? "flat " : "") + spell_type(module, module.type_of(*variable));
  }
  return types;
}

/// Drivers leave each of these mismatches undefined, or differ over it.
void check_stages(const PipelineDesc& desc, const Demand& demand) {
  const Shader& fragment = *desc.fragment;
  if (const std::uint32_t missing = fragment.input_mask & ~desc.vertex->output_mask) {
    demand(false, fmt::format("{} reads location {}, which {} does not write", fragment.name, std::countr_zero(missing),
                              desc.vertex->name));
  }

  auto written = varyings(*desc.vertex, spirv::Storage::output);
  for (const auto& [location, type] : varyings(fragment, spirv::Storage::input)) {
    if (desc.vertex->spirv.empty() || written[location] == type) continue;
    demand(false, fmt::format("{} reads '{}' at location {}, but {} writes {}", fragment.name, type, location,
                              desc.vertex->name,
                              written[location].empty() ? "part of a larger output" : "'" + written[location] + "'"));
  }

  for (std::size_t i = 0; i < max_color_targets; ++i)
    if (desc.colors[i] != Format::none && (fragment.output_mask >> i & 1) == 0)
      demand(false, fmt::format("{} has no output for colour target {}", fragment.name, i));
}

std::string_view sampler_type(const PipelineDesc& desc, std::size_t slot, const Demand& demand) {
  std::string_view type;
  for (const Shader* shader : {desc.vertex, desc.fragment}) {
    if ((shader->texture_mask >> slot & 1) == 0) continue;
    const auto known = std::ranges::find(sampler_types, shader->samplers[slot]);
    demand(known != sampler_types.end(), "a shader gives no type for a sampler; build it with gimbal_add_shaders");
    if (!type.empty() && type != *known)
      demand(false, fmt::format("binding {} is a {} in one stage and a {} in the other", slot + 4, type, *known));
    type = *known;
  }
  return type;
}

PipelineFacts pipeline_facts(const PipelineDesc& desc) {
  constexpr std::uint32_t widest_vertex = 2048;
  const Demand demand{"pipeline", desc.label};
  demand(desc.vertex != nullptr && desc.vertex->stage == ShaderStage::vertex, "`vertex` must be a vertex shader");
  demand(desc.fragment != nullptr && desc.fragment->stage == ShaderStage::fragment,
         "`fragment` must be a fragment shader");
  demand(desc.primitive <= Primitive::points && desc.cull <= Cull::front && desc.blend <= Blend::add &&
             desc.depth_test <= Compare::greater,
         unknown_enumerator);
  check_targets(desc, demand);
  check_stages(desc, demand);

  PipelineFacts facts{{desc.colors, desc.depth, desc.samples}, desc.buffers};
  for (std::size_t location = 0; location < max_attributes; ++location) {
    const Attribute& attribute = desc.attributes[location];
    const bool read = (desc.vertex->input_mask >> location & 1) != 0;
    if (attribute.format == VertexFormat::none) {
      if (!read) continue;
      demand(false, fmt::format("{} reads location {}, which has no attribute", desc.vertex->name, location));
    }
    demand(attribute.format <= VertexFormat::uint1, unknown_enumerator);
    const bool integers = (desc.vertex->uint_input_mask >> location & 1) != 0;
    if (read && integers != (attribute.format >= VertexFormat::uint8x4)) {
      demand(false, fmt::format("{} reads {} at location {}, which that attribute's format does not give",
                                desc.vertex->name, integers ? "unsigned integers" : "floats", location));
    }
    demand(attribute.buffer < max_vertex_buffers, "an attribute names a vertex buffer past the fourth");
    const std::uint32_t stride = desc.buffers[attribute.buffer].stride;
    const std::uint64_t end = std::uint64_t{attribute.offset} + attribute_bytes(attribute.format);
    if (end > stride || stride > widest_vertex || stride % 4 != 0 || attribute.offset % 4 != 0) {
      demand(false, fmt::format("attribute {} has bytes {} to {} of a stride of {}; it must lie within a stride of at "
                                "most {}, at multiples of 4",
                                location, attribute.offset, end, stride, widest_vertex));
    }
    std::uint32_t& used = facts.vertex_bytes[attribute.buffer];
    used = std::max(used, static_cast<std::uint32_t>(end));
  }

  for (std::size_t i = 0; i < max_uniform_blocks; ++i) {
    facts.uniform_bytes[i] = std::max(desc.vertex->uniform_bytes[i], desc.fragment->uniform_bytes[i]);
    demand(facts.uniform_bytes[i] <= max_uniform_bytes, "a uniform block is over the limit of 16384 bytes",
           ErrorCode::limit_exceeded);
  }
  for (std::size_t i = 0; i < max_textures; ++i) facts.samplers[i] = sampler_type(desc, i, demand);
  return facts;
}

Core& renderer(Core& core) {
  if (!core.info().render)
    fail(ErrorCode::unsupported, "{} was not opened to render; set DeviceDesc::render", core.name());
  return core;
}

template <class F>
std::uint64_t add_drawing_resource(Core& core, const F& facts, std::string_view label, std::uint64_t bytes,
                                   const std::function<std::unique_ptr<backend::Object>()>& create) {
  auto object = renderer(core).allocate(create, [&] { return fmt::format("{} '{}'", F::noun, label); });
  return core.resources().add(std::move(object), facts, label, bytes).bits;
}

Plane transferable_plane(Core& core, Image image) {
  const Plane plane = core.resources().resolve(image);
  if (plane.texture->desc.samples != 1)
    fail(ErrorCode::invalid_argument, "{} is multisampled, so only a pass reaches its pixels", plane.texture.name());
  return plane;
}

std::uint64_t plane_bytes(const Plane& plane) {
  return std::uint64_t{plane.width} * plane.height * pixel_bytes(plane.texture->desc.format);
}

/// Vulkan leaves other depths undefined, and OpenGL may clamp them.
void check_depths(const Plane& plane, std::span<const std::byte> pixels) {
  for (std::size_t at = 0; at < pixels.size(); at += sizeof(float)) {
    float depth = 0;
    std::memcpy(&depth, &pixels[at], sizeof depth);
    if (!(depth >= 0 && depth <= 1))
      fail(ErrorCode::out_of_range, "cannot write {} to {}: depth runs from 0 to 1", depth, plane.texture.name());
  }
}

}  // namespace

std::uint32_t pixel_bytes(Format format) { return facts_of(format).bytes; }
std::string_view detail::format_name(Format format) { return facts_of(format).name; }
bool detail::can_filter(Format format) { return facts_of(format).filters; }

Texture Device::create_texture(const TextureDesc& desc) const {
  const TextureDesc resolved = resolve_texture(desc, renderer(core()).info().limits);
  return {add_drawing_resource(core(), TextureFacts{resolved}, desc.label, texture_bytes(resolved),
                               [&] { return core().backend().create_texture(resolved); })};
}

// Only the driver knows, and what it says of one pixel holds for any size within the limits.
bool Device::supports(const TextureDesc& desc) const {
  if (!info().render) return false;
  try {
    TextureDesc probe = resolve_texture(desc, info().limits);
    probe.width = probe.height = probe.levels = 1;
    if (probe.kind == TextureKind::array) probe.layers = 1;
    core().backend().create_texture(probe);
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::unsupported || error.code() == ErrorCode::limit_exceeded) return false;
    throw;
  }
}

TextureDesc Device::describe(Texture texture) const {
  const auto resource = core().resources().get<TextureFacts>(texture.bits);
  TextureDesc desc = resource->desc;
  desc.label = resource.slot.label;
  return desc;
}

Sampler Device::create_sampler(const SamplerDesc& desc) const {
  const Demand demand{"sampler", desc.label};
  demand(desc.anisotropy >= 1, "its anisotropy must be at least 1");
  demand(desc.filter <= Filter::linear && std::max(desc.wrap_u, desc.wrap_v) <= Wrap::clamp &&
             desc.compare <= Compare::greater,
         unknown_enumerator);
  return {add_drawing_resource(core(), SamplerFacts{desc.filter == Filter::linear, desc.compare.has_value()},
                               desc.label, 0, [&] { return core().backend().create_sampler(desc); })};
}

Pipeline Device::create_pipeline(const PipelineDesc& desc) const {
  const Trace::Span span("create a pipeline");
  return {add_drawing_resource(core(), pipeline_facts(desc), desc.label, 0,
                               [&] { return core().backend().create_pipeline(desc); })};
}

void detail::check_surface(const SurfaceDesc& desc) {
  const Demand demand{"surface", desc.label};
  demand(desc.system <= WindowSystem::canvas, unknown_enumerator);
  demand((desc.system == WindowSystem::canvas) == gimbal::detail::in_browser,
         "a browser's windows are canvases, and no other system's are");
  demand(desc.window != 0, "its window is null");
  demand(desc.display != nullptr || desc.system > WindowSystem::win32, "its display is null");
}

Surface Device::create_surface(const SurfaceDesc& desc) const {
  check_surface(desc);
  return {add_drawing_resource(core(), SurfaceFacts{}, desc.label, 0,
                               [&] { return core().backend().create_surface(desc); })};
}

void Device::write_pixels(Image image, std::span<const std::byte> pixels) const {
  const Plane plane = transferable_plane(core(), image);
  if (pixels.size() != plane_bytes(plane)) {
    fail(ErrorCode::invalid_argument, "level {} of {} is {}x{} and takes {} bytes, not {}", image.level,
         plane.texture.name(), plane.width, plane.height, plane_bytes(plane), pixels.size());
  }
  if (plane.texture->desc.format == Format::depth32f) check_depths(plane, pixels);
  core().write_pixels(plane, pixels.data());
}

std::vector<std::byte> Device::read_pixels(Image image) const {
  const Plane plane = transferable_plane(core(), image);
  std::vector<std::byte> pixels(plane_bytes(plane));
  core().read_pixels(plane, pixels.data());
  return pixels;
}

bool Device::present(Surface surface, Texture texture) const {
  const auto window = core().resources().get<SurfaceFacts>(surface.bits);
  const auto picture = core().resources().get<TextureFacts>(texture.bits);
  const TextureDesc& desc = picture->desc;
  if ((desc.format != Format::rgba8 && desc.format != Format::rgba8_srgb) || desc.samples != 1 ||
      desc.kind != TextureKind::plain) {
    fail(ErrorCode::invalid_argument, "cannot present {}: it must be plain rgba8 or rgba8_srgb, with one sample",
         picture.name());
  }

  const Trace::Span span("present");
  bool shown = false;
  const backend::Command command{backend::Present{window.object(), picture.object(), &shown}};
  window.slot.last_use = picture.slot.last_use = core().submit({.commands = {&command, 1}});
  return shown;
}

}  // namespace gimbal::hal
