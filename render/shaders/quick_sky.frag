#define GIMBAL_QUICK
#include "sky.glsl"
