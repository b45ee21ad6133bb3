#include "water.glsl"
