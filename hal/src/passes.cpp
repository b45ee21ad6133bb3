// Validates and records passes and draws.
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <cstring>

#include "recording.hpp"

namespace gimbal::hal {

using namespace detail;

namespace {

std::string describe_layout(const TargetLayout& layout) {
  std::string colors;
  for (const Format format : layout.colors)
    if (format != Format::none) colors += fmt::format("{}, ", format_name(format));
  return fmt::format("({}depth {}, {} samples)", colors, format_name(layout.depth), layout.samples);
}

/// Gathers a pass's targets, checking that they fit together.
struct TargetCollector {
  Resources& resources;
  Recording::Pass pass;
  std::size_t count = 0;
  std::array<backend::Image, 2 * max_color_targets + 1> images{};
  std::array<Slot*, 2 * max_color_targets + 1> slots{};

  Plane add(Image image, bool depth, bool resolve) {
    const Plane plane = resources.resolve(image);
    const TextureDesc& desc = plane.texture->desc;
    if ((desc.format == Format::depth32f) != depth) {
      fail(ErrorCode::invalid_argument, "{} is {}, so it cannot be a {} target", plane.texture.name(),
           format_name(desc.format), depth ? "depth" : "colour");
    }

    const Rect area{0, 0, static_cast<std::int32_t>(plane.width), static_cast<std::int32_t>(plane.height)};
    if (count == 0) {
      pass.area = area;
      pass.layout.samples = desc.samples;
    }

    const std::uint32_t samples = resolve ? 1 : pass.layout.samples;
    if (area.width != pass.area.width || area.height != pass.area.height || desc.samples != samples) {
      fail(ErrorCode::invalid_argument, "{} is {}x{} with {} samples, but the pass needs {}x{} with {}",
           plane.texture.name(), area.width, area.height, desc.samples, pass.area.width, pass.area.height, samples);
    }

    for (std::size_t i = 0; i < count; ++i) {
      if (images[i].texture == plane.image.texture && images[i].level == image.level && images[i].layer == image.layer)
        fail(ErrorCode::invalid_argument, "{} is a target of the pass twice", plane.texture.name());
    }

    images[count] = plane.image;
    pass.targets[count] = slots[count] = &plane.texture.slot;
    ++count;
    return plane;
  }

  backend::BeginPass::Color add_color(const ColorTarget& target, std::size_t index) {
    const Plane plane = add(target.image, false, false);
    pass.layout.colors[index] = plane.texture->desc.format;
    if (!target.resolve.texture) return {plane.image, target.clear, {}};
    const Plane resolved = add(target.resolve, false, true);
    if (pass.layout.samples == 1 || resolved.texture->desc.format != plane.texture->desc.format) {
      fail(ErrorCode::invalid_argument,
           "cannot resolve {} into {}: the first must be multisampled, and both of one format", plane.texture.name(),
           resolved.texture.name());
    }
    return {plane.image, target.clear, resolved.image};
  }
};

template <class Target> void note_discards(backend::BeginPass& begin, const Target& target, std::uint32_t bit) {
  if (!target.load && !target.clear) begin.skip_load |= bit;
  if (!target.store) begin.skip_store |= bit;
}

/// A desktop GPU keeps the pixels that a pass discards, so a program that relies on them would fail only on a phone.
/// Under validation, the targets in `mask` are overwritten: colours with magenta, and depth with a half.
void spoil(ListBuilder& list, backend::BeginPass pass, std::uint32_t mask) {
  if (mask == 0) return;

  for (std::uint32_t i = 0; i < pass.color_count; ++i) {
    pass.colors[i] = {pass.colors[i].image};
    if ((mask & (1U << i)) != 0) pass.colors[i].clear = {{1, 0, 1, 1}};
  }
  pass.clear_depth = (mask & backend::BeginPass::depth_bit) != 0 ? std::optional(0.5F) : std::nullopt;
  pass.skip_load = pass.skip_store = 0;

  list.add_fence(pass);
  list.add_in_pass(backend::EndPass{});
}

/// Turns a Draw into a backend::Draw, listing the resources that it reads.
struct DrawResolver {
  Resources& resources;
  const Recording::Pass& pass;
  const Draw& draw;
  const PipelineFacts& pipeline;
  backend::Draw resolved;
  std::size_t read_count = 0;
  std::array<Slot*, max_vertex_buffers + 2 * max_textures + 2> reads{};

  backend::Range buffer(ByteView view, std::uint64_t needed, std::string_view role) {
    if (!view) fail(ErrorCode::invalid_handle, "the pipeline reads {}, but the draw gives none", role);
    const Extent extent = resources.resolve(view);
    if (extent.size < needed) {
      fail(ErrorCode::out_of_range, "it reads {} bytes of {}, but the view of {} has {}", needed, role,
           extent.slot->name(), extent.size);
    }

    if (extent.offset % 4 != 0)
      fail(ErrorCode::invalid_argument, "{} must start at a multiple of 4 bytes in {}", role, extent.slot->name());
    reads[read_count++] = extent.slot;
    return extent.range();
  }

  void buffers() {
    const bool indexed = static_cast<bool>(draw.indices.bytes);
    const bool direct = !draw.indirect;
    if (direct && std::max(draw.count, draw.instances) > std::uint32_t{INT32_MAX})
      fail(ErrorCode::limit_exceeded, "its count and instances may each be at most {}", INT32_MAX);
    if (!direct)
      resolved.indirect = buffer(draw.indirect, indexed ? sizeof(IndirectIndexedDraw) : sizeof(IndirectDraw), "counts");
    if (indexed) resolved.indices = buffer(draw.indices, direct ? 4 * std::uint64_t{draw.count} : 4, "indices");
    if (!direct && resolved.indices.offset != 0)
      fail(ErrorCode::invalid_argument, "an indirect draw's indices must start with their buffer; set `first` instead");
    for (std::size_t i = 0; i < max_vertex_buffers; ++i) {
      if (pipeline.vertex_bytes[i] == 0) continue;
      const VertexBuffer& layout = pipeline.buffers[i];
      // Indices and indirect counts are on the device, so of those draws only one element is certain.
      const std::uint64_t count = !direct ? 1 : layout.per_instance ? draw.instances : indexed ? 1 : draw.count;
      const std::uint64_t needed = empty() ? 0 : (count - 1) * layout.stride + pipeline.vertex_bytes[i];
      resolved.vertices[i] = buffer(draw.vertices[i], needed, layout.per_instance ? "instances" : "vertices");
    }
  }

  void textures() {
    for (std::size_t i = 0; i < max_textures; ++i) {
      if (pipeline.samplers[i].empty()) continue;
      if (!draw.textures[i].texture || !draw.textures[i].sampler)
        fail(ErrorCode::invalid_handle, "binding {} is sampled, so textures[{}] needs a texture and a sampler", i + 4,
             i);
      const auto texture = resources.get<TextureFacts>(draw.textures[i].texture.bits);
      const auto sampler = resources.get<SamplerFacts>(draw.textures[i].sampler.bits);
      if (std::ranges::find(pass.targets, &texture.slot) != pass.targets.end())
        fail(ErrorCode::invalid_argument, "{} is a target of the pass, so it cannot be sampled in it", texture.name());
      const Format format = texture->desc.format;
      if (sampler->compares ? format != Format::depth32f : sampler->linear && !can_filter(format)) {
        fail(ErrorCode::invalid_argument, "{} is {}, which {} cannot {}", texture.name(), format_name(format),
             sampler.name(), sampler->compares ? "compare" : "filter; use Filter::nearest");
      }
      const std::size_t kind = texture->desc.samples != 1 ? 3 : static_cast<std::size_t>(texture->desc.kind);
      if (const std::string_view given = sampler_types[kind + (sampler->compares ? 4 : 0)];
          given != pipeline.samplers[i]) {
        fail(ErrorCode::invalid_argument, "binding {} is a {} in the shader, but {} and {} make a {}", i + 4,
             pipeline.samplers[i], texture.name(), sampler.name(), given);
      }
      resolved.textures[i] = {texture.object(), sampler.object()};
      reads[read_count++] = &texture.slot;
      reads[read_count++] = &sampler.slot;
    }
  }

  void rectangles(std::int64_t largest) {
    const Rect& viewport = resolved.viewport = draw.viewport.value_or(pass.area);
    const auto fits = [&](std::int64_t start, std::int64_t size) {
      return size >= 0 && size <= largest && start >= -largest && start <= largest - 1;
    };
    if (!fits(viewport.x, viewport.width) || !fits(viewport.y, viewport.height))
      fail(ErrorCode::out_of_range, "the viewport's size must be from 0 to {0}, and its corner within {0}", largest);

    const auto clip = [](std::int64_t value, std::int32_t size) {
      return static_cast<std::int32_t>(std::clamp<std::int64_t>(value, 0, size));
    };
    const Rect wanted = draw.scissor.value_or(pass.area);
    Rect& scissor = resolved.scissor = {clip(wanted.x, pass.area.width), clip(wanted.y, pass.area.height)};
    scissor.width = clip(std::int64_t{wanted.x} + wanted.width, pass.area.width) - scissor.x;
    scissor.height = clip(std::int64_t{wanted.y} + wanted.height, pass.area.height) - scissor.y;
  }

  bool empty() const { return !draw.indirect && (draw.count == 0 || draw.instances == 0); }
  bool invisible() const {
    return std::min({resolved.viewport.width, resolved.viewport.height, resolved.scissor.width,
                     resolved.scissor.height}) <= 0;
  }
};

backend::Slice record_uniforms(Recording& state, std::size_t block, std::span<const std::byte> bytes,
                               const std::shared_ptr<const void>& live) {
  ListBuilder& list = state.edit();
  backend::Slice& last = state.pass->last_uniforms[block];
  if (!live && last.size == round_up(bytes.size(), 16) && std::memcmp(list.data(last), bytes.data(), bytes.size()) == 0)
    return last;
  const backend::Slice slice = list.add_data(bytes.size());
  std::memcpy(list.data(slice), bytes.data(), bytes.size());
  if (live) state.follow(live, {slice.offset, static_cast<std::uint32_t>(bytes.size())});
  last = live ? backend::Slice{} : slice;
  return slice;
}

}  // namespace

void Uniforms::keep(std::span<const std::byte> bytes) {
  if (bytes.size() <= small_.size()) {
    std::ranges::copy(bytes, small_.begin());
    small_size_ = bytes.size();
    return;
  }
  const auto copy = std::make_shared<const std::vector<std::byte>>(bytes.begin(), bytes.end());
  bytes_ = *copy;
  large_ = copy;
}

void Commands::begin_pass(const PassDesc& pass) {
  Recording& state = recording();
  state.require_no_pass("begin a pass");
  TargetCollector targets{state.core->resources()};
  backend::BeginPass begin;
  for (std::size_t i = 0; i < max_color_targets; ++i) {
    if (!pass.colors[i].image.texture) continue;
    if (i != begin.color_count++)
      fail(ErrorCode::invalid_argument, "pass '{}' has a gap before colour target {}", pass.label, i);
    begin.colors[i] = targets.add_color(pass.colors[i], i);
    note_discards(begin, pass.colors[i], 1U << i);
  }

  if (pass.depth.image.texture) {
    begin.depth = targets.add(pass.depth.image, true, false).image;
    begin.clear_depth = pass.depth.clear;
    note_discards(begin, pass.depth, backend::BeginPass::depth_bit);
    targets.pass.layout.depth = Format::depth32f;
    if (const float depth = pass.depth.clear.value_or(0); !(depth >= 0 && depth <= 1))
      fail(ErrorCode::out_of_range, "pass '{}' clears depth to {}, but depth runs from 0 to 1", pass.label, depth);
  }

  if (targets.count == 0) fail(ErrorCode::invalid_argument, "pass '{}' has no colour or depth target", pass.label);
  begin.width = targets.pass.area.width;
  begin.height = targets.pass.area.height;

  ListBuilder& list = state.edit();
  begin.label = {list.add_data(pass.label.size() + 1).offset, static_cast<std::uint32_t>(pass.label.size())};
  std::ranges::copy(std::as_bytes(std::span(pass.label)), list.data(begin.label));
  if (state.core->validates()) {
    spoil(list, begin, begin.skip_load);
    if (begin.skip_store != 0) targets.pass.to_spoil = begin;
  }

  list.add_fence(begin);
  for (Slot* slot : std::span(targets.slots).first(targets.count)) state.use(*slot, true);
  state.pass = targets.pass;
}

void Commands::end_pass() {
  Recording& state = recording();
  if (!state.pass) fail(ErrorCode::invalid_argument, "there is no pass to end; call begin_pass first");
  state.edit().add_in_pass(backend::EndPass{});
  if (const auto& begin = state.pass->to_spoil) spoil(state.edit(), *begin, begin->skip_store);
  state.pass.reset();
}

void Commands::draw(const Draw& draw) {
  Recording& state = recording();
  if (!state.pass) fail(ErrorCode::invalid_argument, "cannot draw outside a pass; call begin_pass first");
  Resources& resources = state.core->resources();
  const auto pipeline = resources.get<PipelineFacts>(draw.pipeline.bits);
  DrawResolver resolver{resources, *state.pass, draw, *pipeline};
  try {
    if (pipeline->targets != state.pass->layout) {
      fail(ErrorCode::invalid_argument, "it was made for targets {}, but the pass has {}",
           describe_layout(pipeline->targets), describe_layout(state.pass->layout));
    }
    resolver.buffers();
    resolver.textures();
    resolver.rectangles(state.core->info().limits.texture_size);
    for (std::size_t i = 0; i < max_uniform_blocks; ++i) {
      const std::size_t given = draw.uniforms[i].bytes().size();
      if (round_up(given, 16) >= pipeline->uniform_bytes[i]) continue;
      fail(ErrorCode::invalid_argument, "uniform block {} has {} bytes in the shader, but the draw gives {}", i,
           pipeline->uniform_bytes[i], given);
    }
  } catch (const Error& error) {
    fail(error.code(), "cannot draw with {}: {}", pipeline.name(), error.what());
  }
  if (resolver.empty() || resolver.invisible()) return;

  backend::Draw& resolved = resolver.resolved;
  resolved.pipeline = pipeline.object();
  resolved.count = draw.count;
  resolved.instances = draw.instances;
  for (std::size_t i = 0; i < max_uniform_blocks; ++i) {
    const Uniforms& given = draw.uniforms[i];
    const std::size_t size = std::min<std::size_t>(given.bytes().size(), pipeline->uniform_bytes[i]);
    if (size != 0) resolved.uniforms[i] = record_uniforms(state, i, given.bytes().first(size), given.live_);
  }

  state.edit().add_in_pass(resolved);
  state.use(pipeline.slot, false);
  for (Slot* slot : std::span(resolver.reads).first(resolver.read_count)) state.use(*slot, false);
}

void Commands::generate_mipmaps(Texture texture) {
  Recording& state = recording();
  state.require_no_pass("generate mipmaps");
  const auto resource = state.core->resources().get<TextureFacts>(texture.bits);
  if (!can_filter(resource->desc.format)) {
    fail(ErrorCode::invalid_argument, "cannot generate mipmaps of {}: {} does not filter", resource.name(),
         format_name(resource->desc.format));
  }

  if (resource->desc.levels == 1) return;
  state.edit().add_fence(backend::GenerateMipmaps{resource.object()});
  state.use(resource.slot, true);
}

}  // namespace gimbal::hal
