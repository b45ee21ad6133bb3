// The vertex stage of every mesh. SKINNED and GIMBAL_DETAIL_DEPTH_ONLY choose among its four forms.
#include <gimbal/render/frame.glsl>
#include <gimbal/render/detail/material_block.glsl>

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec3 instance_position;
layout(location = 3) in vec4 rotation;
layout(location = 4) in vec3 scale;
layout(location = 5) in vec4 color;
layout(location = 6) in vec4 instance_color;
layout(location = 11) in vec2 second_uv;
layout(location = 0) out vec2 vertex_uv;
layout(location = 1) out vec4 vertex_color;

#ifndef GIMBAL_DETAIL_DEPTH_ONLY
layout(location = 7) in vec3 normal;
layout(location = 2) out vec3 world_position;
layout(location = 3) out vec3 world_normal;
layout(location = 4) out vec3 local_position;
layout(location = 5) flat out vec4 gimbal_box_corner;
layout(location = 6) flat out vec4 gimbal_instance_rotation;
layout(location = 7) out vec4 gimbal_uv_sets;
#endif

#ifdef SKINNED
layout(location = 8) in uvec4 joints;
layout(location = 9) in vec4 weights;
layout(location = 10) in uint first_joint;
layout(binding = 9) uniform sampler2D joint_rows;  // Three texels a joint, and 256 joints a line.

vec4 blended_row(int row) {
  vec4 sum = vec4(0.0);
  for (int i = 0; i < 4; ++i) {
    int joint = int(first_joint + joints[i]);
    sum += weights[i] * texelFetch(joint_rows, ivec2((joint & 255) * 3 + row, joint >> 8), 0);
  }
  return sum;
}
#endif

void main() {
#ifdef SKINNED
  mat3x4 rows = mat3x4(blended_row(0), blended_row(1), blended_row(2));
  vec3 local = (vec4(position, 1.0) * rows) * scale;
#else
  vec3 local = position * scale;
#endif
  vec3 world = instance_position + gimbal_rotate(rotation, local);
  gl_Position = frame.view_projection * vec4(world, 1.0);
  gl_PointSize = 3.0;
  vertex_uv = gimbal_mapped_uv(0, vec4(uv, second_uv));
  vertex_color = color * instance_color;
  vertex_color.rgb *= vertex_color.rgb;  // The bytes hold square roots.

#ifndef GIMBAL_DETAIL_DEPTH_ONLY
  vec3 n = normal;
#ifdef SKINNED
  n = n * mat3(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
#endif
  vec3 signs = step(0.0, scale) * 2.0 - 1.0;
  n *= signs / max(abs(scale), 1e-12);
  world_position = world;
  world_normal = gimbal_rotate(rotation, n * inversesqrt(max(dot(n, n), 1e-36)));
  local_position = local;
  gimbal_box_corner = vec4(abs(local), signs.x * signs.y * signs.z);
  gimbal_instance_rotation = rotation;
  gimbal_uv_sets = vec4(uv, second_uv);
#endif
}
