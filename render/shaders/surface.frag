#include <gimbal/render/material.glsl>

void main() { write_surface(material_surface()); }
