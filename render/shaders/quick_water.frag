#define GIMBAL_QUICK
#include "water.glsl"
