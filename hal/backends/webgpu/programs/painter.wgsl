@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var linear: sampler;

struct Corner {
  @builtin(position) position: vec4<f32>,
  @location(0) at: vec2<f32>,
}

// One triangle over the whole viewport.
@vertex fn corners(@builtin(vertex_index) index: u32) -> Corner {
  let at = vec2(f32(index & 2u), f32((index & 1u) * 2u));
  return Corner(vec4(2.0 * at.x - 1.0, 1.0 - 2.0 * at.y, 0.0, 1.0), at);
}

@fragment fn color(corner: Corner) -> @location(0) vec4<f32> {
  return textureSampleLevel(picture, linear, corner.at, 0.0);
}

@fragment fn depth(corner: Corner) -> @builtin(frag_depth) f32 {
  return textureLoad(picture, vec2<u32>(corner.at * vec2<f32>(textureDimensions(picture))), 0).x;
}
