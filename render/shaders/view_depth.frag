#define SAMPLER sampler2D
#include "view_depth.glsl"
