#define GIMBAL_QUICK
#define GIMBAL_DETAIL_NO_TEXTURES
#define GIMBAL_DETAIL_NO_FLOOR
#include "surface.glsl"
