// Prints where each field that a module can see lies, as offset+size. version1.txt holds the lines for 64-bit
// libstdc++. They never change: a later version gets a list and a file of its own.
#include <gimbal/hal/backend.hpp>
#include <gimbal/hal/backend_overrides.hpp>

#include <bit>
#include <iostream>

namespace {

using namespace gimbal::hal::backend;
namespace hal = gimbal::hal;

// In the Itanium ABI, a pointer to a field is its offset, and one to a virtual function starts with its slot.
template <class Field, class Of> void print(Field Of::*member) {
  if constexpr (std::is_function_v<Field>)
    std::cout << ' ' << std::bit_cast<std::array<std::size_t, 2>>(member)[0] / sizeof(void*);
  else
    std::cout << ' ' << std::bit_cast<std::ptrdiff_t>(member) << '+' << sizeof(Field);  // NOLINT(*-sizeof-expression)
}

void print(auto number) { std::cout << ' ' << static_cast<std::uint64_t>(number); }

void line(const char* name, auto... items) {
  std::cout << name;
  (print(items), ...);
  std::cout << '\n';
}

template <class... Operations> void operations() { line("operations", Command{Operations{}}.operation.index()...); }

/// A line that starts with a size is of a struct that may not grow.
void devices() {
  using D = Device;
  line("Module", &Module::version, &Module::name, &Module::priority, &Module::list, &Module::open);
  line("Options", &Options::index, &Options::render, &Options::validate, &Options::subgroups, &Options::log);
  line("Device", sizeof(D), &D::info, &D::create_buffer, &D::map, &D::create_kernel, &D::submit, &D::completed,
       &D::wait, &D::create_replay, &D::create_override, &D::create_timer, &D::seconds, &D::export_buffer,
       &D::import_buffer, &D::create_texture, &D::create_sampler, &D::create_pipeline, &D::create_surface);
  line("objects", sizeof(Texture), sizeof(Sampler), sizeof(Pipeline), sizeof(Surface), sizeof(Timer), sizeof(Replay));
  line("Buffer", sizeof(Buffer), &Buffer::mappable);
  line("Kernel", sizeof(Kernel), &Kernel::lanes, &Kernel::has_scratch);
  line("ExternalMemory", &ExternalMemory::handle, &ExternalMemory::size, &ExternalMemory::dedicated,
       &ExternalMemory::driver);
  using A = hal::Adapter;
  line("Adapter", sizeof(A), &A::backend, &A::index, &A::name, &A::kind, &A::render, &A::compute, &A::reason,
       &A::automatic);
  using L = hal::Limits;
  line("Limits", sizeof(L), &L::lanes, &L::views, &L::shared_bytes, &L::argument_bytes, &L::groups, &L::buffer_bytes,
       &L::view_bytes, &L::view_alignment, &L::loop_iterations, &L::texture_size, &L::texture_layers);
  using C = hal::Capabilities;
  line("Capabilities", sizeof(C), &C::doubles, &C::int64, &C::timers, &C::export_memory, &C::import_memory,
       &C::subgroup_lanes);
  using I = hal::DeviceInfo;
  line("DeviceInfo", sizeof(I), &I::limits, &I::capabilities, &I::native_language, &I::compute_units, &I::memory_bytes,
       &I::uuid);
  line("constants", max_in_flight, data_alignment, hal::DeviceKind::software, gimbal::ErrorCode::driver,
       Access::read_write);
}

void kernels() {
  using K = KernelSource;
  line("KernelSource", &K::id, &K::name, &K::helpers, &K::body, &K::parameters, &K::shared, &K::lanes, &K::shared_bytes,
       &K::argument_bytes, &K::fast_math, &K::uses_collectives, &K::uses_doubles, &K::uses_int64, &K::native_language,
       &K::host);
  using P = Parameter;
  line("Parameter", sizeof(P), &P::name, &P::type, &P::access, &P::size, &P::offset, &P::per_item);
  line("SharedArray", sizeof(SharedArray), &SharedArray::type, &SharedArray::name, &SharedArray::extents);
  line("HostEntries", sizeof(HostEntries), &HostEntries::baseline, &HostEntries::avx2, &HostEntries::checked);
  using H = HostCall;
  line("HostCall", sizeof(H), &H::views, &H::view_counts, &H::arguments, &H::first, &H::last, &H::count, &H::checker);
  line("overrides", sizeof(GemmOverride), sizeof(SortOverride), sizeof(ScanOverride));
}

void commands() {
  operations<Dispatch, Copy, Fill, Timestamp, CopyRows, GenerateMipmaps, BeginPass, EndPass, Draw, Present>();
  line("Command", sizeof(Command), &Command::operation, &Command::barrier, &Command::after);
  line("CommandList", &CommandList::commands, &CommandList::views, &CommandList::dependencies, &CommandList::data);
  line("Range", sizeof(Range), &Range::buffer, &Range::offset, &Range::size);
  line("Slice", sizeof(Slice), &Slice::offset, &Slice::size);
  line("Patch", sizeof(Patch), &Patch::command, &Patch::data);
  line("Image", sizeof(Image), &Image::texture, &Image::level, &Image::layer);
  using D = Dispatch;
  line("Dispatch", &D::kernel, &D::views, &D::data, &D::count, &D::first_group, &D::groups);
  line("Copy", &Copy::from, &Copy::to);
  line("Fill", &Fill::range, &Fill::pattern);
  line("Timestamp", &Timestamp::timer, &Timestamp::stop);
  using R = CopyRows;
  line("CopyRows", &R::image, &R::range, &R::width, &R::first_row, &R::rows, &R::to_image);
  line("GenerateMipmaps", &GenerateMipmaps::texture);
  using B = BeginPass;
  line("BeginPass", &B::colors, &B::color_count, &B::depth, &B::clear_depth, &B::width, &B::height, &B::label);
  line("BeginPass::Color", sizeof(B::Color), &B::Color::image, &B::Color::clear, &B::Color::resolve);
  line("Draw", &Draw::pipeline, &Draw::vertices, &Draw::indices, &Draw::uniforms, &Draw::textures, &Draw::count,
       &Draw::instances, &Draw::indirect, &Draw::viewport, &Draw::scissor);
  line("Present", &Present::surface, &Present::texture, &Present::shown);
}

void graphics() {
  using T = hal::TextureDesc;
  line("TextureDesc", &T::width, &T::height, &T::format, &T::kind, &T::layers, &T::levels, &T::samples, &T::label);
  using S = hal::SamplerDesc;
  line("SamplerDesc", &S::filter, &S::wrap_u, &S::wrap_v, &S::compare, &S::anisotropy, &S::label);
  using H = hal::Shader;
  line("Shader", &H::name, &H::stage, &H::text, &H::spirv, &H::uniform_bytes, &H::texture_mask, &H::input_mask,
       &H::uint_input_mask, &H::output_mask, &H::samplers);
  using P = hal::PipelineDesc;
  line("PipelineDesc", &P::vertex, &P::fragment, &P::buffers, &P::attributes, &P::primitive, &P::cull, &P::blend,
       &P::colors, &P::depth, &P::samples, &P::depth_test, &P::depth_write, &P::depth_bias, &P::depth_slope_bias,
       &P::label);
  line("VertexBuffer", sizeof(hal::VertexBuffer), &hal::VertexBuffer::stride, &hal::VertexBuffer::per_instance);
  using A = hal::Attribute;
  line("Attribute", sizeof(A), &A::format, &A::offset, &A::buffer);
  using W = hal::SurfaceDesc;
  line("SurfaceDesc", &W::system, &W::display, &W::window, &W::vsync, &W::label);
  line("last enumerators", hal::Format::depth32f, hal::TextureKind::cube, hal::Filter::linear, hal::Wrap::clamp,
       hal::Compare::greater, hal::ShaderStage::fragment, hal::VertexFormat::uint1, hal::Primitive::points,
       hal::Cull::front, hal::Blend::add, hal::WindowSystem::android);
}

}  // namespace

int main() {
  devices();
  kernels();
  commands();
  graphics();
}
