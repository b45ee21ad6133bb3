#define SAMPLER sampler2DMS
#include "view_depth.glsl"
