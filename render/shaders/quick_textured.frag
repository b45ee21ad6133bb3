#define GIMBAL_QUICK
#include "surface.glsl"
