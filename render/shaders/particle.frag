#include "particle.glsl"
