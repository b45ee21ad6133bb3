// One collective, as a format string. It takes the steps of the kit's collective.h where that has no subgroups, which
// WGSL's lack of macros keeps it from sharing. Returns the total, and then the total of the lower lanes.
fn {NAME}(lane: u32, value: {T}) -> vec2<{T}> {{
  const run = 17u;
  k_scratch[lane] = bitcast<u32>(value);
  workgroupBarrier();
  if lane * run < K_LANES {{
    var running = bitcast<{T}>(k_scratch[lane * run]);
    for (var step = 1u; step < run; step++) {{
      let at = lane * run + step;
      if at < K_LANES {{
        running = {NAME}_of(running, bitcast<{T}>(k_scratch[at]));
        k_scratch[at] = bitcast<u32>(running);
      }}
    }}
  }}
  workgroupBarrier();

  var total = bitcast<{T}>(k_scratch[min(run, K_LANES) - 1u]);
  var before = {T}();
  for (var first = run; first < K_LANES; first += run) {{
    if first == lane / run * run {{ before = total; }}
    total = {NAME}_of(total, bitcast<{T}>(k_scratch[min(first + run, K_LANES) - 1u]));
  }}
  if lane % run != 0u {{ before += bitcast<{T}>(k_scratch[lane - 1u]); }}
  workgroupBarrier();
  return vec2(total, before);
}}
