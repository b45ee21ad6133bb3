// How much nearby surfaces hide of the sky. The pattern of samples repeats every 4 x 4 pixels.
#include <gimbal/render/pass.glsl>

layout(location = 0) in vec2 uv;
layout(location = 0) out float occlusion;

vec3 view_position(vec2 pixel) { return view_ray(pixel / frame.size) * scene_depth(pixel / frame.size); }

// The step to the neighbour that is more likely on the same surface.
vec3 tangent(vec3 here, vec2 side) {
  vec3 after = view_position(gl_FragCoord.xy + side) - here;
  vec3 before = here - view_position(gl_FragCoord.xy - side);
  return abs(after.z) < abs(before.z) ? after : before;
}

void main() {
  occlusion = 0.0;
  vec3 here = view_position(gl_FragCoord.xy);
  if (-here.z > 8.0 * frame.focus) return;
  vec3 normal = normalize(cross(tangent(here, vec2(0.0, 1.0)), tangent(here, vec2(1.0, 0.0))));
  float pixel = -here.z * 2.0 * frame.tan_half_fov.y / frame.size.y;
  float radius = min(0.05 * frame.focus, 0.15 * frame.size.y * pixel);
  ivec2 cell = ivec2(gl_FragCoord.xy) & 3;
  float phase = (float(cell.x * 4 + cell.y) + 0.5) / 16.0;
  const float count = 12.0;
  for (float i = 0.0; i < count; i += 1.0) {
    float angle = i * 2.39996 + phase * 14.0 * pi;
    float reach = 1.5 + (i + phase) / count * radius / pixel;
    vec2 at = floor(gl_FragCoord.xy + reach * vec2(cos(angle), sin(angle))) + 0.5;
    if (at != clamp(at, vec2(0.0), frame.size)) continue;
    vec3 to = view_position(at) - here;
    float apart = length(to);
    occlusion += max(dot(to, normal) / (apart + pixel) - 0.1, 0.0) * (1.0 - smoothstep(0.6, 1.6, apart / radius));
  }
  occlusion *= 3.2 / count * (1.0 - smoothstep(4.0, 8.0, -here.z / frame.focus));
}
