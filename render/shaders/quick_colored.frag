#define GIMBAL_QUICK
#define GIMBAL_DETAIL_COLOR_TEXTURE_ONLY
#include "surface.glsl"
