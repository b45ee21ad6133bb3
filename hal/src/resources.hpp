#pragma once

#include <gimbal/hal/backend.hpp>

#include <deque>
#include <variant>

namespace gimbal::hal::detail {

class Core;

struct BufferFacts {
  static constexpr std::string_view noun = "buffer";
  using Object = backend::Buffer;
  std::uint64_t size = 0;
  bool mapped = false;
  Core* peer_device = nullptr;  ///< With `peer`, the same memory on another device.
  std::uint64_t peer = 0;
};

struct TextureFacts {
  static constexpr std::string_view noun = "texture";
  using Object = backend::Texture;
  TextureDesc desc;
};

struct SamplerFacts {
  static constexpr std::string_view noun = "sampler";
  using Object = backend::Sampler;
  bool linear = false;
  bool compares = false;
};

/// What a pipeline and a pass must agree on.
struct TargetLayout {
  std::array<Format, max_color_targets> colors{};
  Format depth = Format::none;
  std::uint32_t samples = 1;
  bool operator==(const TargetLayout&) const = default;
};

struct PipelineFacts {
  static constexpr std::string_view noun = "pipeline";
  using Object = backend::Pipeline;
  TargetLayout targets;
  std::array<VertexBuffer, max_vertex_buffers> buffers{};
  std::array<std::uint32_t, max_vertex_buffers> vertex_bytes{};  ///< Read of each vertex; 0 for an unused buffer.
  std::array<std::uint32_t, max_uniform_blocks> uniform_bytes{};
  std::array<std::string_view, max_textures> samplers{};  ///< Of `sampler_types`; empty where nothing is sampled.
};

struct SurfaceFacts {
  static constexpr std::string_view noun = "surface";
  using Object = backend::Surface;
};

struct TimerFacts {
  static constexpr std::string_view noun = "timer";
  using Object = backend::Timer;
};

using Facts = std::variant<BufferFacts, TextureFacts, SamplerFacts, PipelineFacts, SurfaceFacts, TimerFacts>;

struct Slot {
  std::uint64_t bits = 0;                   ///< Of the latest resource to have this slot.
  std::unique_ptr<backend::Object> object;  ///< Null once that is destroyed.
  Facts facts;
  std::string label;
  std::uint64_t bytes = 0;  ///< Counted in Device::allocated_bytes.
  std::uint64_t last_use = 0;
  std::uint64_t last_write = 0;
  std::size_t use_hint = 0;  ///< Where the last recording to name it listed it.

  /// Such as "buffer 'position'".
  std::string name() const;
};

/// A live resource of a known kind.
template <class F> struct Resource {
  Slot& slot;
  F& operator*() const { return std::get<F>(slot.facts); }
  F* operator->() const { return &**this; }
  typename F::Object* object() const { return static_cast<typename F::Object*>(slot.object.get()); }
  std::string name() const { return slot.name(); }
};

/// A view that lies within its buffer.
struct Extent {
  Slot* slot = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  backend::Range range() const { return {static_cast<backend::Buffer*>(slot->object.get()), offset, size}; }
  Extent part(std::uint64_t skip, std::uint64_t length) const { return {slot, offset + skip, length}; }
  bool overlaps(const Extent& other) const {
    return slot == other.slot && std::max(offset, other.offset) < std::min(offset + size, other.offset + other.size);
  }
};

/// An image that its texture has.
struct Plane {
  Resource<TextureFacts> texture;
  backend::Image image;
  std::uint32_t width;
  std::uint32_t height;
};

/// The table behind one device's handles.
class Resources {
public:
  Resources();
  Resources(const Resources&) = delete;
  Resources& operator=(const Resources&) = delete;
  ~Resources();

  Slot& add(std::unique_ptr<backend::Object> object, const Facts& facts, std::string_view label, std::uint64_t bytes);
  std::unique_ptr<backend::Object> remove(Slot& slot);
  std::uint64_t allocated_bytes() const { return allocated_bytes_; }

  /// Null unless the handle is live and this device's.
  Slot* find(std::uint64_t bits);
  Slot& get(std::uint64_t bits, std::string_view noun);
  template <class F> Resource<F> get(std::uint64_t bits) {
    Slot& slot = get(bits, F::noun);
    if (!std::holds_alternative<F>(slot.facts)) refuse_kind(slot, F::noun);
    return {slot};
  }
  Extent resolve(ByteView view);
  Plane resolve(Image image);

private:
  [[noreturn]] static void refuse_kind(const Slot& slot, std::string_view noun);

  std::uint64_t device_id_;
  std::deque<Slot> slots_;  // Addresses stay fixed, so recordings can point at slots.
  std::vector<Slot*> free_;
  std::uint64_t allocated_bytes_ = 0;
};

/// In the order of TextureKind and then multisampled; and the same again for a sampler that compares.
inline constexpr std::array<std::string_view, 8> sampler_types{
    "sampler2D",       "sampler2DArray",       "samplerCube",       "sampler2DMS",
    "sampler2DShadow", "sampler2DArrayShadow", "samplerCubeShadow", "multisampled comparison, which no shader takes"};

std::string_view format_name(Format format);
bool can_filter(Format format);

}  // namespace gimbal::hal::detail
