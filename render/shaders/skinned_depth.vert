#define SKINNED
#define DEPTH_ONLY
#include "mesh.glsl"
