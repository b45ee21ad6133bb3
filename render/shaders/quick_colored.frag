#define GIMBAL_QUICK
#define GIMBAL_COLOR_TEXTURE_ONLY
#include "surface.glsl"
