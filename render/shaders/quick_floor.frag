#define GIMBAL_QUICK
#define GIMBAL_NO_TEXTURES
#define GIMBAL_FLOOR_ONLY
#include "surface.glsl"
