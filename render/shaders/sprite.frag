#include <gimbal/render/frame.glsl>

layout(std140, binding = 1) uniform Sprite { float encoded; } sprite;
layout(binding = 4) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 fragment_color;

void main() {
  vec4 texel = texture(image, uv);
  fragment_color = vec4(to_srgb(mix(texel.rgb, from_srgb(texel.rgb), sprite.encoded) * tint.rgb), texel.a * tint.a);
}
