#define GIMBAL_QUICK
#include "water_mesh.glsl"
