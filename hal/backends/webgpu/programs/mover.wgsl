// What WebGPU's own fill and copy cannot do. Each lane writes one word of `destination`.
struct Move {
  first: u32,   // In bytes, as are the next four.
  size: u32,
  origin: u32,  // Of the source's first row.
  row: u32,     // 0 fills with `pattern`.
  pitch: u32,   // From one row of the source to the next. The destination's rows touch.
  pattern: u32,
}

@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@group(0) @binding(2) var<uniform> task: Move;

@compute @workgroup_size(256) fn move_bytes(@builtin(global_invocation_id) id: vec3<u32>) {
  let word = task.first / 4u + id.x;
  if word * 4u >= task.first + task.size { return; }
  if task.row == 0u {
    destination[word] = task.pattern;
    return;
  }

  var value = destination[word];
  for (var byte = 0u; byte < 4u; byte++) {
    let done = word * 4u + byte - task.first;  // It wraps round before the first byte.
    if done < task.size {
      let at = task.origin + done / task.row * task.pitch + done % task.row;
      value = insertBits(value, source[at / 4u] >> (at % 4u * 8u), byte * 8u, 8u);
    }
  }
  destination[word] = value;
}
