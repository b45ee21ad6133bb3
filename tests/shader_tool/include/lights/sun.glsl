layout(std140, binding = 2) uniform Sun {
  vec3 direction;
} sun;
