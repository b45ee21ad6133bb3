// Textures, samplers, layouts and timers.
#include "resources.hpp"

#include <algorithm>
#include <cstring>

namespace gimbal::hal::backend::webgpu {

WGPUTextureFormat format_of(Format format) {
  constexpr std::array formats{
      WGPUTextureFormat_Undefined,   WGPUTextureFormat_R8Unorm,        WGPUTextureFormat_RG8Unorm,
      WGPUTextureFormat_RGBA8Unorm,  WGPUTextureFormat_RGBA8UnormSrgb, WGPUTextureFormat_R16Float,
      WGPUTextureFormat_RG16Float,   WGPUTextureFormat_RGBA16Float,    WGPUTextureFormat_R32Float,
      WGPUTextureFormat_RGBA32Float, WGPUTextureFormat_Depth32Float};
  return translate(format, formats);
}

WGPUCompareFunction compare_of(Compare compare) {
  constexpr std::array functions{WGPUCompareFunction_Always,       WGPUCompareFunction_Never,
                                 WGPUCompareFunction_Less,         WGPUCompareFunction_LessEqual,
                                 WGPUCompareFunction_Equal,        WGPUCompareFunction_NotEqual,
                                 WGPUCompareFunction_GreaterEqual, WGPUCompareFunction_Greater};
  return translate(compare, functions);
}

Texture::Texture(Gpu& gpu, const TextureDesc& wanted) : id(++gpu.last_id), desc(wanted) {
  const std::string label(std::exchange(desc.label, {}));
  if (desc.samples > 1 && !filters() && desc.format != Format::depth32f)
    throw Error(ErrorCode::unsupported, "WebGPU does not resolve multisampled 32-bit floats");

  const WGPUTextureFormat bytes = WGPUTextureFormat_RGBA8Unorm;
  const std::uint32_t copies = desc.samples == 1 ? WGPUTextureUsage_CopySrc | WGPUTextureUsage_CopyDst : 0;
  const WGPUTextureDescriptor info{
      .label = text(label.c_str()),
      .usage = copies | WGPUTextureUsage_TextureBinding | WGPUTextureUsage_RenderAttachment,
      .dimension = WGPUTextureDimension_2D,
      .size = {desc.width, desc.height, desc.layers},
      .format = format_of(desc.format),
      .mipLevelCount = desc.levels,
      .sampleCount = desc.samples,
      .viewFormatCount = desc.format == Format::rgba8_srgb ? 1U : 0U,
      .viewFormats = &bytes};
  handle = gpu.checked(ErrorCode::unsupported, [&] { return own(wgpuDeviceCreateTexture(gpu.device.get(), &info)); });

  constexpr std::array kinds{WGPUTextureViewDimension_2D, WGPUTextureViewDimension_2DArray,
                             WGPUTextureViewDimension_Cube};
  const WGPUTextureViewDescriptor view{.dimension = translate(desc.kind, kinds),
                                       .mipLevelCount = desc.levels,
                                       .arrayLayerCount = desc.layers,
                                       .aspect = WGPUTextureAspect_All};
  whole = own(wgpuTextureCreateView(handle.get(), &view));
}

bool Texture::filters() const {
  return desc.format != Format::r32f && desc.format != Format::rgba32f && desc.format != Format::depth32f;
}

WGPUTextureView Texture::plane(std::uint32_t level, std::uint32_t layer, bool as_bytes) {
  Unique<WGPUTextureView>& made = planes_[{level, layer, as_bytes}];
  const WGPUTextureViewDescriptor view{.format = format_of(as_bytes ? Format::rgba8 : desc.format),
                                       .dimension = WGPUTextureViewDimension_2D,
                                       .baseMipLevel = level,
                                       .mipLevelCount = 1,
                                       .baseArrayLayer = layer,
                                       .arrayLayerCount = 1,
                                       .aspect = WGPUTextureAspect_All};
  if (!made) made = own(wgpuTextureCreateView(handle.get(), &view));
  return made.get();
}

Sampler::Sampler(Gpu& gpu, const SamplerDesc& desc) : id(++gpu.last_id) {
  constexpr std::array wraps{WGPUAddressMode_Repeat, WGPUAddressMode_MirrorRepeat, WGPUAddressMode_ClampToEdge};
  const bool linear = desc.filter == Filter::linear;
  const WGPUFilterMode filter = linear ? WGPUFilterMode_Linear : WGPUFilterMode_Nearest;
  const std::string label(desc.label);
  const WGPUSamplerDescriptor info{
      .label = text(label.c_str()),
      .addressModeU = translate(desc.wrap_u, wraps),
      .addressModeV = translate(desc.wrap_v, wraps),
      .addressModeW = WGPUAddressMode_ClampToEdge,
      .magFilter = filter,
      .minFilter = filter,
      .mipmapFilter = linear ? WGPUMipmapFilterMode_Linear : WGPUMipmapFilterMode_Nearest,
      .lodMaxClamp = 32,
      .compare = desc.compare ? compare_of(*desc.compare) : WGPUCompareFunction_Undefined,
      .maxAnisotropy = static_cast<std::uint16_t>(linear ? std::min(desc.anisotropy, 16.0F) : 1)};
  handle = own(wgpuDeviceCreateSampler(gpu.device.get(), &info));
  gpu.check();
}

Layout::Layout(Gpu& gpu, std::span<const WGPUBindGroupLayoutEntry> entries) : id(++gpu.last_id) {
  const WGPUBindGroupLayoutDescriptor bindings{.entryCount = entries.size(), .entries = entries.data()};
  group = own(wgpuDeviceCreateBindGroupLayout(gpu.device.get(), &bindings));

  const WGPUBindGroupLayout only = group.get();
  const WGPUPipelineLayoutDescriptor groups{.bindGroupLayoutCount = 1, .bindGroupLayouts = &only};
  pipeline = own(wgpuDeviceCreatePipelineLayout(gpu.device.get(), &groups));
}

namespace {

using Ticks = std::array<std::uint64_t, Queries::for_a_timer>;

}  // namespace

Timer::Timer(const Gpu& gpu, Queries& queries)
    : gpu_(gpu),
      queries_(queries),
      ticks_(gpu.make_buffer(sizeof(Ticks), WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc, "timer")),
      readable_(gpu.make_buffer(sizeof(Ticks), WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, "timer")) {
  if (queries.free.empty()) {
    const WGPUQuerySetDescriptor desc{.type = WGPUQueryType_Timestamp, .count = 4096};
    queries.sets.push_back(own(wgpuDeviceCreateQuerySet(gpu.device.get(), &desc)));
    for (std::uint32_t first = 0; first < desc.count; first += Queries::for_a_timer)
      queries.free.push_back({queries.sets.back().get(), first});
  }
  slot_ = queries.free.back();
  queries.free.pop_back();
}

void Timer::record(WGPUCommandEncoder commands, bool stop) {
  const std::uint32_t first = slot_.first + (stop ? 2 : 0);
  const WGPUPassTimestampWrites writes{
      .querySet = slot_.set, .beginningOfPassWriteIndex = first, .endOfPassWriteIndex = first + 1};
  const WGPUComputePassDescriptor pass{.timestampWrites = &writes};
  wgpuComputePassEncoderEnd(own(wgpuCommandEncoderBeginComputePass(commands, &pass)).get());
  if (!stop) return;

  if (std::exchange(reading_, {})) wgpuBufferUnmap(readable_.get());
  wgpuCommandEncoderResolveQuerySet(commands, slot_.set, slot_.first, Queries::for_a_timer, ticks_.get(), 0);
  wgpuCommandEncoderCopyBufferToBuffer(commands, ticks_.get(), 0, readable_.get(), 0, sizeof(Ticks));
}

void Timer::fetch() {
  if (!reading_) reading_ = gpu_.map_to_read(readable_.get(), 0, sizeof(Ticks));
}

double Timer::seconds() {
  if (!reading_) return seconds_;
  gpu_.wait(reading_);
  Ticks ticks{};
  std::memcpy(ticks.data(), wgpuBufferGetConstMappedRange(readable_.get(), 0, sizeof ticks), sizeof ticks);
  wgpuBufferUnmap(readable_.get());
  reading_ = {};
  return seconds_ = ticks[2] > ticks[1] ? static_cast<double>(ticks[2] - ticks[1]) * gpu_.seconds_a_tick : 0;
}

}  // namespace gimbal::hal::backend::webgpu
