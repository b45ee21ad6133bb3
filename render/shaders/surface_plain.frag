#define GIMBAL_DETAIL_NO_TEXTURES
#include "surface.glsl"
