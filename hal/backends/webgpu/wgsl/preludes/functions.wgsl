diagnostic(off, chromium.unreachable_code);

// Drivers divide exponentials, which overflow to NaN.
fn k_tanh(x: f32) -> f32 { return tanh(select(x, 10.0 * sign(x), abs(x) > 10.0)); }

// By their bits, since a compiler may assume that no float is NaN or infinite.
fn k_is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }
fn k_is_inf(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) == 0x7f800000u; }

fn k_mul_hi(a: u32, b: u32) -> u32 {
  let first = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
  let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
  return (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u);
}

// Returns a value that all lanes have, in such a way that the compiler knows it.
var<workgroup> k_agreed: u32;
fn k_agree(lane: u32, value: u32) -> u32 {
  if lane == 0u { k_agreed = value; }
  return workgroupUniformLoad(&k_agreed);
}
