// One level of a panorama's reflections: the GGX lobe, sampled from mipmaps as coarse as the samples are sparse.
#include <gimbal/render/lighting.glsl>

layout(std140, binding = 1) uniform Level { float roughness; } level;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fragment_color;

void main() {
  fragment_color = textureLod(gimbal_sky_image, uv, 0.0);
  if (level.roughness == 0.0) return;

  float turn = (uv.x - 0.5) * 2.0 * pi;
  vec3 n = vec3(sin(turn) * sin(uv.y * pi), cos(uv.y * pi), -cos(turn) * sin(uv.y * pi));
  vec3 east = vec3(cos(turn), 0.0, sin(turn));
  mat3 basis = mat3(east, cross(n, east), n);
  float a2 = pow(level.roughness, 4.0);
  float texel = 2.0 * pi / float(textureSize(gimbal_sky_image, 0).x);
  const float count = 96.0;
  vec4 sum = vec4(0.0);
  for (float i = 0.5; i < count; i += 1.0) {
    float cos2 = (1.0 - i / count) / (1.0 + (a2 - 1.0) * i / count);
    vec3 h = basis * vec3(sqrt(1.0 - cos2) * vec2(cos(i * 2.39996), sin(i * 2.39996)), sqrt(cos2));
    vec3 l = reflect(-n, h);
    float d = cos2 * (a2 - 1.0) + 1.0;
    float solid_angle = 4.0 * pi * d * d / (a2 * count);
    float lod = max(0.5 * log2(solid_angle / (texel * texel)), 0.0);
    sum += vec4(textureLod(gimbal_sky_image, gimbal_panorama_uv(l), lod).rgb, 1.0) * max(dot(n, l), 0.0);
  }
  fragment_color = sum / sum.a;
}
