#define GIMBAL_QUICK
#include "particle.glsl"
