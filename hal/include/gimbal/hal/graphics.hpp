#pragma once

#include <gimbal/hal/handles.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>

// One convention holds everywhere: clip y points up, clip depth runs from 0 to 1, textures, rectangles and
// gl_FragCoord start top left, and counter-clockwise is front.
namespace gimbal::hal {

/// In one pass.
inline constexpr std::size_t max_color_targets = 4;
/// In one draw.
inline constexpr std::size_t max_vertex_buffers = 4;
/// In one vertex.
inline constexpr std::size_t max_attributes = 16;
/// A shader's uniform blocks have bindings 0 to 3. `Draw::textures[i]` has binding 4 + i.
inline constexpr std::size_t max_uniform_blocks = 4;
/// In one draw.
inline constexpr std::size_t max_textures = 12;
/// In one uniform block.
inline constexpr std::size_t max_uniform_bytes = 16384;

/// All can be sampled and drawn to. The 32-bit floats filter only as `nearest`, depth comparisons aside, and do not
/// blend.
enum class Format : std::uint8_t { none, r8, rg8, rgba8, rgba8_srgb, r16f, rg16f, rgba16f, r32f, rgba32f, depth32f };

/// The size of one pixel, as `read_pixels` gives it.
std::uint32_t pixel_bytes(Format format);

/// One picture, some layers of one size, or the six faces of a cube.
enum class TextureKind : std::uint8_t { plain, array, cube };

/// A texture's size, in pixels, and its format.
struct TextureDesc {
  std::uint32_t width = 1;
  std::uint32_t height = 1;
  Format format = Format::rgba8;
  TextureKind kind = TextureKind::plain;
  std::uint32_t layers = 1;   ///< Of an array. A cube has six: +x, -x, +y, -y, +z, -z.
  std::uint32_t levels = 1;   ///< Mipmap levels; 0 asks for all of them.
  std::uint32_t samples = 1;  ///< 1 or 4. A multisampled texture is plain and has one level.
  std::string_view label;
};

/// One level of one layer.
struct Image {
  /// A texture alone stands for its first level and layer.
  Image(Texture of = {}, std::uint32_t at_level = 0, std::uint32_t at_layer = 0)
      : texture(of), level(at_level), layer(at_layer) {}
  Texture texture;
  std::uint32_t level;
  std::uint32_t layer;
};

/// Whether a sample is the nearest pixel, or a blend of those around it.
enum class Filter : std::uint8_t { nearest, linear };
/// What coordinates outside 0 to 1 read.
enum class Wrap : std::uint8_t { repeat, mirror, clamp };
/// When a new depth passes, against the one that is stored.
enum class Compare : std::uint8_t { always, never, less, less_equal, equal, not_equal, greater_equal, greater };

/// How a shader reads a texture.
struct SamplerDesc {
  Filter filter = Filter::linear;  ///< Within and between levels.
  Wrap wrap_u = Wrap::repeat;
  Wrap wrap_v = Wrap::repeat;
  std::optional<Compare> compare;  ///< Set for shadow samplers.
  float anisotropy = 1;            ///< A wish: cut to what the device has.
  std::string_view label;
};

/// The part of a pipeline that a shader is for.
enum class ShaderStage : std::uint8_t { vertex, fragment };

/// One stage, as `gimbal_add_shaders` generates it.
struct Shader {
  std::string_view name;
  ShaderStage stage = ShaderStage::vertex;
  std::string_view text;  ///< With its includes expanded, and no version or precision lines.
  std::span<const std::uint32_t> spirv;
  std::array<std::uint32_t, max_uniform_blocks> uniform_bytes{};  ///< 0 where the stage uses no block.
  std::uint32_t texture_mask = 0;                                 ///< Bit i: it samples `Draw::textures[i]`.
  std::uint32_t input_mask = 0;                                   ///< Bit i: it reads location i.
  std::uint32_t uint_input_mask = 0;                              ///< The inputs that are unsigned integers.
  std::uint32_t output_mask = 0;                                  ///< Bit i: it has an output at location i.
  std::array<std::string_view, max_textures> samplers{};          ///< The GLSL type of each that it samples.
  /// The same in WGSL, whose entry is `main`. The sampler of a texture has a binding 16 higher than the texture.
  std::string_view wgsl;
  std::string_view wgsl_problem;  ///< Why `wgsl` is empty.
};

/// `unorm8x4` reaches the shader as a vec4 from 0 to 1, and the `uint` formats as unsigned integers.
enum class VertexFormat : std::uint8_t { none, float1, float2, float3, float4, unorm8x4, uint8x4, uint16x4, uint1 };

/// How one buffer of a draw is stepped through. The stride is in bytes.
struct VertexBuffer {
  std::uint32_t stride = 0;
  bool per_instance = false;
};

/// Where one input of the vertex shader lies in a vertex. The offset is in bytes.
struct Attribute {
  VertexFormat format = VertexFormat::none;
  std::uint32_t offset = 0;
  std::uint32_t buffer = 0;
};

/// What a draw's vertices make.
enum class Primitive : std::uint8_t { triangles, triangle_strip, lines, points };
/// Which triangles are left out, by the way that they face.
enum class Cull : std::uint8_t { none, back, front };
/// `alpha` is source-over with straight alpha; `add` sums every channel.
enum class Blend : std::uint8_t { none, alpha, premultiplied, add };

/// Shaders, and all the state that a draw does not give.
struct PipelineDesc {
  const Shader* vertex = nullptr;
  const Shader* fragment = nullptr;
  std::array<VertexBuffer, max_vertex_buffers> buffers{};
  std::array<Attribute, max_attributes> attributes{};  ///< Indexed by location.
  Primitive primitive = Primitive::triangles;
  Cull cull = Cull::none;
  Blend blend = Blend::none;
  std::array<Format, max_color_targets> colors{Format::rgba8};  ///< These three must match the pass.
  Format depth = Format::none;
  std::uint32_t samples = 1;
  Compare depth_test = Compare::less_equal;
  bool depth_write = true;
  float depth_bias = 0;  ///< In steps of the depth format.
  float depth_slope_bias = 0;
  std::string_view label;
};

/// A phone's GPU draws in a small memory of its own. Turning off `load` or `store` spares it a copy of the whole
/// target.
struct ColorTarget {
  Image image;
  std::optional<std::array<float, 4>> clear;  ///< Unset keeps what is there.
  Image resolve;                              ///< Receives the mean of the samples when the pass ends.
  bool load = true;   ///< False: unless it is cleared, it starts undefined. For a pass that covers every pixel.
  bool store = true;  ///< False: it is undefined after the pass. `resolve` still gets its pixels.
};

/// Where a pass keeps its depths.
struct DepthTarget {
  Image image;
  std::optional<float> clear;
  bool load = true;  ///< These two are as for colour.
  bool store = true;
};

/// What a pass draws into. All its images have one size.
struct PassDesc {
  std::array<ColorTarget, max_color_targets> colors{};
  DepthTarget depth;
  std::string_view label;
};

/// In pixels, from the top left.
struct Rect {
  std::int32_t x = 0;
  std::int32_t y = 0;
  std::int32_t width = 0;
  std::int32_t height = 0;
};

/// A std140 uniform block: a struct, which is copied when the draw is recorded, or a Value, which is read at each
/// submit. A temporary is copied at once, so it need not last until the draw.
class Uniforms {
  template <class T> static constexpr bool is_bytes = std::is_convertible_v<const T&, std::span<const std::byte>>;
  template <class T>
  static constexpr bool is_block = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !is_bytes<T>;

public:
  Uniforms() = default;
  Uniforms(std::span<const std::byte> bytes) : bytes_(bytes) {}
  template <class T>
    requires is_block<T>
  Uniforms(const T& block) : bytes_(std::as_bytes(std::span<const T>(&block, 1))) {}
  template <class T>
    requires is_block<T>
  Uniforms(const T&& block) {
    keep(std::as_bytes(std::span<const T>(&block, 1)));
  }
  /// Copies a temporary container, which would be gone before the draw.
  template <class T>
    requires(is_bytes<T> && !std::ranges::borrowed_range<T>)
  Uniforms(const T&& bytes) {
    keep(bytes);
  }
  template <class T> Uniforms(const Value<T>& block) : Uniforms(*block.cell_) { live_ = block.cell_; }

private:
  friend class Commands;
  void keep(std::span<const std::byte> bytes);
  std::span<const std::byte> bytes() const { return small_size_ != 0 ? std::span(small_).first(small_size_) : bytes_; }

  std::span<const std::byte> bytes_;
  std::shared_ptr<const void> live_;
  std::shared_ptr<const void> large_;  // Holds a temporary that is too large for `small_`.
  std::array<std::byte, 64> small_{};
  std::size_t small_size_ = 0;
};

/// A texture, and how it is read.
struct TextureBinding {
  Texture texture;
  Sampler sampler;
};

/// The layouts that `Draw::indirect` reads, without and with indices. `first_instance` must be 0.
struct IndirectDraw {
  std::uint32_t count, instances, first, first_instance;
};
/// The same for a draw with indices.
struct IndirectIndexedDraw {
  std::uint32_t count, instances, first;
  std::int32_t base_vertex;
  std::uint32_t first_instance;
};

/// Everything one draw needs; nothing carries over from the last.
struct Draw {
  Pipeline pipeline;
  std::array<ByteView, max_vertex_buffers> vertices{};  ///< Offset a view to start at a later vertex or instance.
  View<std::uint32_t> indices;
  std::array<Uniforms, max_uniform_blocks> uniforms{};
  std::array<TextureBinding, max_textures> textures{};
  std::uint32_t count = 0;  ///< Of indices if there are any, else of vertices.
  std::uint32_t instances = 1;
  ByteView indirect;  ///< If set, the device reads the counts from here.
  std::optional<Rect> viewport;
  std::optional<Rect> scissor;
};

/// Whose window a surface is on.
enum class WindowSystem : std::uint8_t { x11, wayland, win32, metal_layer, android, canvas };

/// A window that the caller made, with no client API, and keeps open until the surface is destroyed.
struct SurfaceDesc {
  WindowSystem system = WindowSystem::x11;
  void* display = nullptr;  ///< The Display*, wl_display* or HINSTANCE.
  /// The Window, wl_surface*, HWND, CAMetalLayer* or ANativeWindow*, or a canvas's CSS selector as a const char*.
  std::uintptr_t window = 0;
  bool vsync = true;
  std::string_view label;
};

}  // namespace gimbal::hal
