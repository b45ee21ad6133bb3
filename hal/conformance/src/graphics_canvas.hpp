#pragma once

#include "harness.hpp"

// What the drawing cases share.
namespace gimbal::conformance {

/// The value wanted at a pixel, counted from the top left.
using Picture = std::function<float4(int x, int y)>;

inline constexpr float4 blank{0, 0, 0, 0};
inline constexpr float4 red{1, 0, 0, 1};
inline constexpr float4 green{0, 1, 0, 1};
inline constexpr float4 blue{0, 0, 1, 1};
inline constexpr float4 white{1, 1, 1, 1};

inline Picture all(float4 value) {
  return [=](int, int) { return value; };
}

/// The uniform block of screen.vert.
struct Ramp {
  float4 corner{};
  float4 right{};
  float4 down{};
};
inline constexpr Ramp whole_texture{{}, {1, 0, 0, 0}, {0, 1, 0, 0}};

/// A vertex of shape.vert.
struct ShapeVertex {
  float4 position;
  float4 color;
};

/// Two counter-clockwise triangles, in clip space.
std::vector<ShapeVertex> rectangle(float left, float top, float right, float bottom, float4 color, float depth = 0.5F);

double srgb_to_linear(double encoded);
double linear_to_srgb(double linear);

/// Writes numbers in the image's format, with no sRGB conversion.
void write_picture(const Context& t, hal::Image image, const Picture& picture);
/// Compares the stored numbers, in as many channels as the format has.
void expect_picture(const Context& t, hal::Image image, const Picture& picture, double tolerance = 0,
                    Where where = Where::current());

/// A target, and the owner of all that a case makes to draw on it.
class Canvas {
public:
  Canvas(const Context& t, const hal::TextureDesc& desc, bool with_depth = false);

  hal::Texture texture(const hal::TextureDesc& desc);
  hal::Sampler sampler(const hal::SamplerDesc& desc = {.filter = hal::Filter::nearest});
  /// Fills in the targets' formats, and paint.frag if there is no fragment shader.
  hal::Pipeline pipeline(hal::PipelineDesc desc);
  /// A draw through shape.vert.
  hal::Draw shape(const std::vector<ShapeVertex>& vertices, hal::PipelineDesc desc = {});
  /// A draw through screen.vert. It refers to `ramp`.
  hal::Draw screen(const Ramp& ramp, const hal::Shader* fragment = nullptr, hal::TextureBinding sampled = {});

  /// Clears the colour to zero and the depth to one.
  hal::PassDesc pass() const;
  void paint(std::initializer_list<hal::Draw> draws) const { paint(pass(), draws); }
  void paint(const hal::PassDesc& pass, std::initializer_list<hal::Draw> draws) const;
  void expect(const Picture& picture, double tolerance = 0, Where where = Where::current()) const {
    expect_picture(t_, color, picture, tolerance, where);
  }

  hal::Texture color;
  hal::Texture depth;

private:
  template <class H> H keep(H handle) {
    kept_.push_back(std::make_shared<hal::Owned<H>>(t_.device.own(handle)));
    return handle;
  }
  const Context& t_;
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace gimbal::conformance
