#include "water_mesh.glsl"
