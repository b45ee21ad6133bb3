// The camera, sun and sky of the frame being drawn. For any stage.
// In all of these includes, names that start with gimbal_ or GIMBAL_DETAIL_ are not for users, and may change.

layout(std140, binding = 0) uniform Frame {
  mat4 view_projection;  // Depth is reversed: 1 at the near plane and 0 at infinity.
  mat4 view;             // The camera looks along -z.
  vec3 camera_position;
  float near_plane;
  vec2 tan_half_fov;
  vec2 size;           // In pixels.
  vec3 sun_direction;  // Towards the sun.
  float focus;         // The distance of the camera's target.
  vec3 sun_color;      // Times its intensity.
  float exposure;

  // The rest serves the functions in lighting.glsl, and may change.
  vec3 zenith;
  float haze_start;
  vec3 horizon;
  float haze_density;
  vec3 ground;
  float image_intensity;  // Negative without a sky image.
  vec4 irradiance[9];
  mat4 sun_view;     // x and y in the world's units, and z as the shadow map's depth.
  vec4 cascades[4];  // Centre, reciprocal of the half width, and the side of a texel.
  float cascade_count;
  float shadow_size;
  float shadow_depth_scale;
  float soft_shadows;
  vec2 lamp_slicing;  // Scales and shifts the logarithm of a depth to its slice.
  float lamp_words;
  float first_blurred_level;
} frame;

const float pi = 3.14159265;

// From the camera through a point of the picture, (0, 0) being its top left. It advances the view's depth by 1.
vec3 view_ray(vec2 uv) { return vec3((uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0)) * frame.tan_half_fov, -1.0); }
vec3 world_ray(vec2 uv) { return view_ray(uv) * mat3(frame.view); }

// The point of the picture where a point of the world appears.
vec2 picture_uv(vec3 position) {
  vec4 clip = frame.view_projection * vec4(position, 1.0);
  return clip.xy / clip.w * vec2(0.5, -0.5) + 0.5;
}

// What to write to gl_FragDepth for a surface this far along the view's axis.
float fragment_depth(float view_depth) { return frame.near_plane / view_depth; }

vec3 gimbal_rotate(vec4 turn, vec3 v) { return v + 2.0 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v); }

vec3 to_srgb(vec3 linear) {
  return mix(12.92 * linear, 1.055 * pow(max(linear, 1e-6), vec3(1.0 / 2.4)) - 0.055, step(0.0031308, linear));
}
vec3 from_srgb(vec3 encoded) {
  return mix(encoded / 12.92, pow((encoded + 0.055) / 1.055, vec3(2.4)), step(0.04045, encoded));
}
