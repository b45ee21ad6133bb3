#pragma once

#include <gimbal/hal/graphics.hpp>

#include <variant>

// What a back end is asked to run. Everything here has been validated, and nothing has a size or count of zero.
namespace gimbal::hal::backend {

/// The hal deletes an object once no submitted work uses it, and before its device.
struct Object {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  std::array<std::uint64_t, 4> reserved{};
};

/// Memory on the device. Derive from this and the types below to hold the API's own objects.
struct Buffer : Object {
  bool mappable = false;  ///< Must be set for a mapped buffer. Set for any other, it spares the hal's staging copy.
};

/// A compiled kernel.
struct Kernel : Object {
  std::uint32_t lanes = 256;  ///< The group size: the source's, or the back end's choice for one lane an item.
  bool has_scratch = false;   ///< An override with memory of its own: the hal keeps its uses from overlapping.
};

/// What `create_texture` makes.
struct Texture : Object {};
/// What `create_sampler` makes.
struct Sampler : Object {};
/// What `create_pipeline` makes.
struct Pipeline : Object {};
/// What `create_surface` makes.
struct Surface : Object {};
/// What `create_timer` makes.
struct Timer : Object {};
/// What a back end keeps of a command list that is submitted again.
struct Replay : Object {};

/// Part of a buffer, in bytes.
struct Range {
  Buffer* buffer = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Part of one of a CommandList's arrays.
struct Slice {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

/// Slices of `CommandList::data` start at multiples of this, so the array can be bound as one uniform buffer.
inline constexpr std::uint32_t data_alignment = 256;

/// Runs some groups of a kernel.
struct Dispatch {
  Kernel* kernel = nullptr;
  /// Of `CommandList::views`, in parameter order. Each starts on `Limits::view_alignment`, which may be a few elements
  /// before the caller's view does. An empty view arrives as a small spare buffer; an override's absent view is null.
  Slice views;
  /// Of `CommandList::data`: the plain arguments, padded to 16 bytes; then `count`, `first_group` and two unused words;
  /// then a word for each view, padded to 16 bytes, with the number of elements that its range starts early.
  Slice data;
  std::uint32_t count = 0;        ///< Items, or groups, in the caller's whole dispatch.
  std::uint32_t first_group = 0;  ///< This command's share of it.
  std::uint32_t groups = 0;
};

/// Any byte offsets; the ranges do not overlap.
struct Copy {
  Range from;
  Range to;
};

/// The offset and size are multiples of four.
struct Fill {
  Range range;
  std::uint32_t pattern = 0;
};

/// Notes the device's clock, once earlier commands are done.
struct Timestamp {
  Timer* timer = nullptr;
  bool stop = false;
};

/// One level of one layer.
struct Image {
  Texture* texture = nullptr;
  std::uint32_t level = 0;
  std::uint32_t layer = 0;
};

/// Moves whole, tightly packed rows between an image and a mapped buffer.
struct CopyRows {
  Image image;
  Range range;
  std::uint32_t width = 0;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  bool to_image = false;
};

/// Fills each level from the one above it.
struct GenerateMipmaps {
  Texture* texture = nullptr;
};

/// Starts drawing into some images.
struct BeginPass {
  /// One colour target.
  struct Color {
    Image image;
    std::optional<std::array<float, 4>> clear;
    Image resolve;
  };
  std::array<Color, max_color_targets> colors{};
  std::uint32_t color_count = 0;
  Image depth;
  std::optional<float> clear_depth;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  Slice label;  ///< Of `CommandList::data`, followed there by a zero.

  /// Bit i stands for colour target i, and `depth_bit` for depth. A back end may ignore both masks. From version 2.
  static constexpr std::uint32_t depth_bit = 1U << max_color_targets;
  std::uint32_t skip_load = 0;   ///< The targets whose old pixels are not wanted. None of them is cleared.
  std::uint32_t skip_store = 0;  ///< The targets whose new pixels are not wanted, once they are resolved.
};

/// Ends the pass, and resolves what asked for it.
struct EndPass {};

/// What the pipeline does not use is null or empty.
struct Draw {
  /// A texture as a shader reads it.
  struct Sampled {
    Texture* texture = nullptr;
    Sampler* sampler = nullptr;
  };
  Pipeline* pipeline = nullptr;
  std::array<Range, max_vertex_buffers> vertices{};
  Range indices;                                     ///< 32 bits each. With `indirect`, they start at offset 0.
  std::array<Slice, max_uniform_blocks> uniforms{};  ///< Of `CommandList::data`.
  std::array<Sampled, max_textures> textures{};
  std::uint32_t count = 0;
  std::uint32_t instances = 0;
  Range indirect;
  Rect viewport;
  Rect scissor;                             ///< Within the targets.
  std::array<std::uint64_t, 8> reserved{};  ///< No other operation may outgrow a Draw.
};

/// Always alone in its list. The back end sets `*shown` before `submit` returns.
struct Present {
  Surface* surface = nullptr;
  Texture* texture = nullptr;
  bool* shown = nullptr;
};

/// A back end may order its work by `barrier` or by `after`, or run each command after the last. It gets Timestamp only
/// with `Capabilities::timers`, and the operations after that only with `Adapter::render`.
struct Command {
  std::variant<Dispatch, Copy, Fill, Timestamp, CopyRows, GenerateMipmaps, BeginPass, EndPass, Draw, Present> operation;
  bool barrier = false;  ///< Must wait for all earlier commands and see their writes. Never set inside a pass.
  Slice after;           ///< Of `CommandList::dependencies`: the fewest earlier commands that it must follow.
  std::array<std::uint64_t, 2> reserved{};
};

/// Valid only during the call that it is passed to.
struct CommandList {
  std::span<const Command> commands;
  std::span<const Range> views;
  std::span<const std::uint32_t> dependencies;
  std::span<const std::byte> data;
};

/// Bytes of `CommandList::data` that changed since the replay was made or last submitted.
struct Patch {
  std::uint32_t command = 0;
  Slice data;  ///< Offset and size are multiples of four.
};

}  // namespace gimbal::hal::backend
