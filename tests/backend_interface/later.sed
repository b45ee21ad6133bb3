# Turns the hal's headers into those of an imagined next version.
s/(interface_version = [0-9]+)/\1 + 1/
s/std::array<std::uint64_t, ([0-9]+)> reserved\{\};/std::uint64_t later = 0; std::array<std::uint64_t, \1 - 1> reserved{};/
/^struct (Module|Options|ExternalMemory|CommandList|KernelSource|Dispatch|Copy|Fill|Timestamp|CopyRows|BeginPass|Present|Shader|TextureDesc|SamplerDesc|PipelineDesc|SurfaceDesc) \{/,/^\};/ s/^\};/  std::uint64_t later = 0;\n};/
/^class Device : public Object/,/^\};/ s/^\};/  virtual void later_entry_point() {}\n};/
s/^struct Command \{/struct LaterOperation { std::array<Range, 16> ranges; };\n&/
s/Present> operation;/Present, LaterOperation> operation;/
