#define SKINNED
#include "mesh.glsl"
