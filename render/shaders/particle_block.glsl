layout(std140, binding = 1) uniform Particles {
  vec4 color;
  vec4 fast_color;
  float radius;
  float per_speed;  // 0 without velocities.
  float roughness;
} particles;

vec2 quad_corner(int vertex) { return vec2(float(vertex & 1), float(vertex >> 1)) * 2.0 - 1.0; }
