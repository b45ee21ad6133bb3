#include "gui.frag.hpp"
#include "gui.hpp"
#include "gui.vert.hpp"
#include "widgets.hpp"

namespace gimbal::sandbox::detail {
namespace {

// Enough for every panel at once, so that opening one does not allocate.
constexpr std::size_t usual_vertices = 1U << 15;

std::span<ImDrawList* const> lists_of(const ImDrawData& data) {
  if (data.CmdListsCount == 0) return {};
  return {&data.CmdLists[0], static_cast<std::size_t>(data.CmdListsCount)};
}

hal::Rect scissor_of(const ImDrawCmd& command, ImVec2 size) {
  const auto pixel = [](float at, float limit) { return static_cast<std::int32_t>(std::clamp(at, 0.0F, limit)); };
  const std::int32_t x = pixel(command.ClipRect.x, size.x);
  const std::int32_t y = pixel(command.ClipRect.y, size.y);
  return {x, y, pixel(command.ClipRect.z, size.x) - x, pixel(command.ClipRect.w, size.y) - y};
}

}  // namespace

GuiPainter::GuiPainter(const hal::Device& device, const render::Image& font_atlas)
    : device_(device), commands_(device.record()) {
  pipeline_ =
      device.own(device.create_pipeline({.vertex = &gui_vert,
                                         .fragment = &gui_frag,
                                         .buffers = {{{.stride = sizeof(ImDrawVert)}}},
                                         .attributes = {{{hal::VertexFormat::float2, offsetof(ImDrawVert, pos)},
                                                         {hal::VertexFormat::float2, offsetof(ImDrawVert, uv)},
                                                         {hal::VertexFormat::unorm8x4, offsetof(ImDrawVert, col)}}},
                                         .blend = hal::Blend::alpha,
                                         .label = "panels"}));
  smooth_ = device.own(device.create_sampler());
  blocky_ = device.own(device.create_sampler({.filter = hal::Filter::nearest}));
  font_ = upload(font_atlas, "panel font");
  vertices_.reserve(usual_vertices * sizeof(ImDrawVert));
  indices_.reserve(3 * usual_vertices);
}

hal::Owned<hal::Texture> GuiPainter::upload(const render::Image& image, std::string_view label) const {
  auto texture = device_.own(device_.create_texture({.width = image.width, .height = image.height, .label = label}));
  device_.write_pixels(texture.get(), std::as_bytes(std::span(image.pixels)));
  return texture;
}

void GuiPainter::gather(const ImDrawData& data) {
  vertices_.clear();
  indices_.clear();
  for (const ImDrawList* list : lists_of(data)) {
    const auto first_vertex = static_cast<std::uint32_t>(vertices_.size() / sizeof(ImDrawVert));
    const auto bytes = std::as_bytes(std::span(list->VtxBuffer.begin(), list->VtxBuffer.end()));
    vertices_.insert(vertices_.end(), bytes.begin(), bytes.end());
    for (const ImDrawCmd& command : list->CmdBuffer)
      for (unsigned i = 0; i < command.ElemCount; ++i)
        indices_.push_back(first_vertex + command.VtxOffset + list->IdxBuffer.Data[command.IdxOffset + i]);
  }
}

template <class T> void GuiPainter::send(const std::vector<T>& from, hal::Owned<hal::Buffer<T>>& to) const {
  if (!to || device_.count(to.get()) < from.size())
    to = device_.own(device_.create_buffer<T>({.count = from.capacity(), .label = "panels"}));
  device_.write(to.get(), std::span(from));
}

void GuiPainter::paint(const ImDrawData& data, Thumbnails& thumbnails, hal::Texture target) {
  gather(data);
  if (indices_.empty()) return;
  send(vertices_, vertex_buffer_);
  send(indices_, index_buffer_);
  if (!thumbnails_ && !thumbnails.atlas.pixels.empty())
    thumbnails_ = upload(thumbnails.atlas, "thumbnails");
  else if (thumbnails.changed)
    device_.write_pixels(thumbnails_.get(), std::as_bytes(std::span(thumbnails.atlas.pixels)));
  thumbnails.changed = false;

  const float4 screen{data.DisplaySize.x, data.DisplaySize.y, 0, 0};
  hal::Draw draw{.pipeline = pipeline_, .vertices = {vertex_buffer_.get()}, .uniforms = {screen}};
  commands_.clear();
  commands_.begin_pass({.colors = {{{.image = target}}}, .label = "panels"});

  std::uint64_t first_index = 0;
  for (const ImDrawList* list : lists_of(data))
    for (const ImDrawCmd& command : list->CmdBuffer) {
      draw.count = command.ElemCount;
      draw.indices = index_buffer_.view(first_index, draw.count);
      first_index += draw.count;
      draw.scissor = scissor_of(command, data.DisplaySize);
      if (draw.count == 0 || draw.scissor->width <= 0 || draw.scissor->height <= 0) continue;
      const bool is_font = command.GetTexID() == texture_id(GuiTexture::font);
      draw.textures[0] = is_font ? hal::TextureBinding{font_, smooth_} : hal::TextureBinding{thumbnails_, blocky_};
      commands_.draw(draw);
    }
  commands_.end_pass();
  device_.submit(commands_);
}

}  // namespace gimbal::sandbox::detail
