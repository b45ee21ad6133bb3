#include "encoder.hpp"
#include "renderer_names.hpp"

#include <algorithm>

namespace gimbal::hal::backend::opengl {
namespace {

std::uint32_t along_x(const Context& gl, GLenum what) {
  GLint value = 0;
  gl.GetIntegeri_v(what, 0, &value);
  return value;
}

Limits limits_of(const Context& gl) {
  Limits limits;
  limits.lanes = std::min<std::uint32_t>(integer(gl, GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
                                         along_x(gl, GL_MAX_COMPUTE_WORK_GROUP_SIZE));
  limits.views =
      std::min({integer(gl, GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS), integer(gl, GL_MAX_COMBINED_SHADER_STORAGE_BLOCKS),
                integer(gl, GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES),
                integer(gl, GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS), GLint{Encoder::max_views}});
  limits.shared_bytes = integer(gl, GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
  limits.argument_bytes = 4096;  // Every driver has uniform blocks of 16 KiB.
  limits.groups = along_x(gl, GL_MAX_COMPUTE_WORK_GROUP_COUNT);

  // There is no query for this, and some drivers keep offsets in 32 signed bits.
  limits.buffer_bytes = (std::uint64_t{1} << 31) - 256;
  GLint64 view_bytes = 0;
  gl.GetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &view_bytes);
  limits.view_bytes = std::min<std::uint64_t>(view_bytes, limits.buffer_bytes);
  limits.view_alignment = integer(gl, GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT);
  if (std::string_view(driver_text(gl, GL_RENDERER)).find("llvmpipe") != std::string_view::npos)
    limits.loop_iterations = 65535;

  std::array<GLint, 2> viewport{};  // A larger one is cut down in silence.
  gl.GetIntegerv(GL_MAX_VIEWPORT_DIMS, viewport.data());
  limits.texture_size =
      std::min({integer(gl, GL_MAX_TEXTURE_SIZE), integer(gl, GL_MAX_CUBE_MAP_TEXTURE_SIZE), viewport[0], viewport[1]});
  limits.texture_layers = integer(gl, GL_MAX_ARRAY_TEXTURE_LAYERS);
  return limits;
}

/// The collectives need every lane of a subgroup to be live. OpenGL does not promise that, but NVIDIA's warps do.
std::uint32_t subgroup_lanes(const Context& gl) {
  return gl.KHR_shader_subgroup != 0 && is_nvidia(gl) ? integer(gl, GL_SUBGROUP_SIZE_KHR) : 0;
}

struct Usable {
  std::uint32_t platform_device;
  Adapter adapter;
};

/// Only a context can tell a device's name and version.
std::vector<Usable> probe(Api api) {
  std::vector<Usable> found;
  std::string reason = "no OpenGL driver is installed";
  for (std::uint32_t device = 0, count = platform_devices(); device < count; ++device) {
    try {
      found.push_back({device, GlDevice({api, device}, {}).info});
    } catch (const Error& error) {
      reason = error.what();
    }
  }

  if (found.empty()) throw Error(ErrorCode::unavailable, reason);
  std::ranges::stable_sort(found, {}, [](const Usable& usable) {
    return std::pair(!usable.adapter.is_gpu(), usable.adapter.kind != DeviceKind::discrete_gpu);
  });
  return found;
}

template <Api Of> const std::vector<Usable>& probe_once() {
  static const std::vector<Usable> found = probe(Of);
  return found;
}

const std::vector<Usable>& usable_devices(Api api) {
  return api == Api::es ? probe_once<Api::es>() : probe_once<Api::desktop>();
}

}  // namespace

GLint timestamp_bits(const Context& gl) {
  GLint bits = 0;
  if (gl.QueryCounter != nullptr)
    (gl.es() ? gl.GetQueryivEXT : gl.GetQueryiv)(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
  return std::min(bits, 64);
}

DeviceInfo describe(const Context& gl, bool subgroups) {
  DeviceInfo info;
  info.name = driver_text(gl, GL_RENDERER);
  info.kind = kind_of(info.name);
  info.render = true;
  info.compute = true;
  info.native_language = "glsl";
  info.limits = limits_of(gl);
  if (const Limits floor, &has = info.limits;
      has.lanes < floor.lanes || has.views < floor.views || has.view_bytes < floor.view_bytes)
    fail(ErrorCode::unavailable,
         "{} has groups of {} lanes and {} storage blocks of {} bytes; Gimbal needs {}, {} and {}", info.name,
         has.lanes, has.views, has.view_bytes, floor.lanes, floor.views, floor.view_bytes);
  info.capabilities.doubles = !gl.es() && has_real_doubles(info.name);
  info.capabilities.int64 = gl.ARB_gpu_shader_int64 != 0;
  info.capabilities.few_registers = info.name.find("Intel") != std::string::npos;
  info.capabilities.timers = timestamp_bits(gl) > 0;
  info.capabilities.import_memory = gl.EXT_memory_object != 0 && gl.EXT_memory_object_fd != 0;
  info.capabilities.subgroup_lanes = subgroups ? subgroup_lanes(gl) : 0;
  if (gl.EXT_memory_object != 0 && integer(gl, GL_NUM_DEVICE_UUIDS_EXT) == 1)
    gl.GetUnsignedBytei_vEXT(GL_DEVICE_UUID_EXT, 0, info.uuid.data());
  if (gl.NVX_gpu_memory_info != 0)
    info.memory_bytes = std::uint64_t{1024} * integer(gl, GL_GPU_MEMORY_INFO_DEDICATED_VIDMEM_NVX);
  return info;
}

std::vector<Adapter> list(Api api) {
  std::vector<Adapter> adapters;
  for (const Usable& usable : usable_devices(api)) adapters.push_back(usable.adapter);
  return adapters;
}

std::unique_ptr<Device> open(Api api, const Options& options) {
  const std::vector<Usable>& devices = usable_devices(api);
  if (options.index >= devices.size())
    fail(ErrorCode::unavailable, "there is no OpenGL device {}; the last is {}", options.index, devices.size() - 1);
  return std::make_unique<GlDevice>(
      ContextDesc{api, devices[options.index].platform_device, options.validate, options.render, options.window},
      options);
}

}  // namespace gimbal::hal::backend::opengl
