#include "encoder.hpp"

#include <gimbal/hal/trace.hpp>

namespace gimbal::hal::backend::opengl {
namespace {

/// A frame goes through a plain RGBA8 copy in the window's context, from which a blit converts nothing.
class GlSurface final : public Surface {
public:
  GlSurface(const Context& device, const SurfaceDesc& desc) : device_(device), window_(device, desc) {}

  bool present(const Image& image) {
    const auto& texture = static_cast<const GlTexture&>(*image.texture);
    const Extent size{static_cast<GLsizei>(texture.desc.width), static_cast<GLsizei>(texture.desc.height)};
    const Context& gl = window_.context();
    const bool direct = &gl == &device_;
    if (!direct) read_back(image, size);

    const Current current(gl);
    resize(size);
    if (direct) {
      gl.CopyImageSubData(texture.name, texture.target, 0, 0, 0, 0, frame_, GL_TEXTURE_2D, 0, 0, 0, 0, size.width,
                          size.height, 1);
    } else {
      gl.BindTexture(GL_TEXTURE_2D, frame_);
      gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE, pixels_.data());
    }

    const std::optional<Extent> window_size = window_.begin_frame(size);
    if (!window_size) return false;
    draw(*window_size);
    return window_.end_frame();
  }

private:
  void read_back(const Image& image, Extent size) {
    const Trace::Span span("read a frame back");
    pixels_.resize(std::size_t{4} * size.width * size.height);
    attach(device_, GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, image);
    device_.ReadPixels(0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE, pixels_.data());
    attach(device_, GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, {});
  }

  void resize(Extent size) {
    if (size == size_) return;
    const Context& gl = window_.context();
    frame_ = new_texture(
        gl, GL_TEXTURE_2D,
        {.width = static_cast<GLuint>(size.width), .height = static_cast<GLuint>(size.height), .label = "window"});
    if (framebuffer_ == 0) framebuffer_ = Name(gl, GL_FRAMEBUFFER);
    size_ = size;
  }

  void draw(Extent window) {
    const Context& gl = window_.context();
    gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer_);
    gl.FramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, frame_, 0);
    gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);

    // A context that was first current without a window draws to no buffer.
    const GLenum back = GL_BACK;
    if (gl.es())
      gl.DrawBuffers(1, &back);
    else
      gl.DrawBuffer(back);

    // A window's row 0 is at the bottom.
    gl.BlitFramebuffer(0, 0, size_.width, size_.height, 0, window.height, window.width, 0, GL_COLOR_BUFFER_BIT,
                       window == size_ ? GL_NEAREST : GL_LINEAR);
  }

  const Context& device_;
  Window window_;
  Name frame_;
  Name framebuffer_;
  Extent size_;
  std::vector<std::byte> pixels_;
};

/// Suspends the device's standing state while a frame goes to a window.
struct Presenting {
  const Context& gl;
  const Workspace& workspace;

  Presenting(const Context& device, const Workspace& of) : gl(device), workspace(of) { encode_srgb(gl, false); }
  ~Presenting() {
    encode_srgb(gl, true);
    gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, workspace.draw_framebuffer);
    gl.BindFramebuffer(GL_READ_FRAMEBUFFER, workspace.read_framebuffer);
  }
};

}  // namespace

std::unique_ptr<Surface> GlDevice::create_surface(const SurfaceDesc& desc) {
  return std::make_unique<GlSurface>(gl_, desc);
}

void Encoder::encode(const Present& present) {
  const Presenting presenting(gl_, workspace_);
  *present.shown = static_cast<GlSurface*>(present.surface)->present({present.texture});
}

}  // namespace gimbal::hal::backend::opengl
