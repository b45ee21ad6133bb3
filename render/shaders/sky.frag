#include "sky.glsl"
