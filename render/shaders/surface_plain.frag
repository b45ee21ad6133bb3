#define GIMBAL_NO_TEXTURES
#include "surface.glsl"
