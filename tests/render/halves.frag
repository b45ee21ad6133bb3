#include <gimbal/render/material.glsl>

void main() {
  Surface surface = material_surface();
  surface.emissive = material.parameters[world_position.x < 0.0 ? 0 : 1].rgb;
  write_surface(surface);
}
