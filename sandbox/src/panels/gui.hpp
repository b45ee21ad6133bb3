#pragma once

#include "session/readouts.hpp"

#include <gimbal/sandbox/platform.hpp>

struct ImDrawData;
struct ImFont;
struct ImGuiContext;

namespace gimbal::sandbox::detail {

/// Empty in a build that found no font.
std::span<const unsigned char> embedded_font();

/// The textures that ImGui's draw commands name.
enum class GuiTexture : std::uintptr_t { font = 1, thumbnails };

/// A Dear ImGui context for one display scale. Its units are pixels of the picture.
class Gui {
public:
  explicit Gui(float scale);
  Gui(const Gui&) = delete;
  Gui& operator=(const Gui&) = delete;
  ~Gui();

  void begin(const Display& display, double seconds, std::span<const Event> events);
  const ImDrawData& end();
  /// Gives a demo ImGui's context within a frame. If it throws, the windows that it left open are closed.
  template <class Draw> void lend(const Draw& draw) {
    try {
      draw(context_);
    } catch (...) {
      close_open_windows();
      throw;
    }
  }
  /// Whether the panels take an event, which then does not reach the scene.
  bool takes(const Event& event) const;
  bool typing() const { return typing_; }
  /// Whether Escape was pressed in this frame.
  bool escaped() const { return escaped_; }

  float scale() const { return scale_; }
  ImFont* heading_font() const { return heading_font_; }
  const render::Image& font_atlas() const { return font_atlas_; }

private:
  void load_fonts();
  static void close_open_windows();

  ImGuiContext* context_;
  float scale_;
  ImFont* heading_font_ = nullptr;
  render::Image font_atlas_;
  bool in_frame_ = false;
  bool escaped_ = false;
  bool typing_ = false;
  bool pointing_ = false;
};

/// Draws ImGui's output through the hal.
class GuiPainter {
public:
  GuiPainter(const hal::Device& device, const render::Image& font_atlas);
  void paint(const ImDrawData& data, Thumbnails& thumbnails, hal::Texture target);

private:
  hal::Owned<hal::Texture> upload(const render::Image& image, std::string_view label) const;
  void gather(const ImDrawData& data);
  template <class T> void send(const std::vector<T>& from, hal::Owned<hal::Buffer<T>>& to) const;

  hal::Device device_;
  hal::Commands commands_;
  hal::Owned<hal::Pipeline> pipeline_;
  hal::Owned<hal::Sampler> smooth_;
  hal::Owned<hal::Sampler> blocky_;
  hal::Owned<hal::Texture> font_;
  hal::Owned<hal::Texture> thumbnails_;
  std::vector<std::byte> vertices_;
  std::vector<std::uint32_t> indices_;
  hal::Owned<hal::Buffer<std::byte>> vertex_buffer_;
  hal::Owned<hal::Buffer<std::uint32_t>> index_buffer_;
};

}  // namespace gimbal::sandbox::detail
