#define GIMBAL_QUICK
#define GIMBAL_NO_TEXTURES
#define GIMBAL_NO_FLOOR
#include "surface.glsl"
