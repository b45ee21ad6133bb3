// For the fragment shader of a pass of your own: the lighting, and the scene as drawn so far.

#include <gimbal/render/lighting.glsl>

layout(binding = 11) uniform sampler2D gimbal_scene_color_texture;
layout(binding = 12) uniform sampler2D gimbal_scene_depth_texture;

// In linear light, before exposure and tone mapping.
vec3 scene_color(vec2 uv) { return textureLod(gimbal_scene_color_texture, uv, 0.0).rgb; }

// Along the view's axis, in the world's units. The sky is 1e9 away.
float scene_depth(vec2 uv) { return textureLod(gimbal_scene_depth_texture, uv, 0.0).r; }

vec3 scene_position(vec2 uv) { return frame.camera_position + world_ray(uv) * scene_depth(uv); }
