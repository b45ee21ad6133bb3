#include <lights/sun.glsl>
layout(binding = 6) uniform sampler2D heights;
layout(location = 0) in vec3 position;
layout(location = 3) in vec3 normal;
layout(location = 0) out float light;

void main() {
  light = dot(normal, sun.direction);
  gl_Position = vec4(position, 1.0) + texelFetch(heights, ivec2(gl_VertexIndex, gl_InstanceIndex), 0);
}
