#pragma once

#include "api.hpp"

namespace gimbal::hal::backend::vulkan {

/// A physical device that meets the hal's floor.
struct Chip {
  VkPhysicalDevice handle{};
  DeviceInfo info;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceFeatures features{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<VkExtensionProperties> extensions;
  std::uint32_t queue_family = 0;
  std::uint32_t timestamp_bits = 0;
  std::uint32_t vertex_stride_step = 1;
  /// The widest subgroup, where the driver can also choose narrower ones for a kernel. Else 0.
  std::uint32_t widest_chosen_subgroup = 0;
  bool shares_only_dedicated = false;
  bool multiplies_halves = false;  ///< With cooperative matrices of 16 x 16, into floats.
  std::array<std::uint8_t, 16> driver_uuid{};

  bool has(std::string_view extension) const { return has_extension(extensions, extension); }
};

/// Throws ErrorCode::unavailable, with the reason, if there are none.
std::vector<Chip> find_chips(const Instance& instance);

inline constexpr VkBufferUsageFlags buffer_usage =
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
    VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
inline constexpr auto shared_handle_type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
/// Drivers that index descriptors report millions, far past what their compilers take in one kernel.
inline constexpr std::uint32_t max_views = 64;

/// An open chip with its one queue.
class Gpu {
public:
  explicit Gpu(const Options& options);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() { vk.DestroyDevice(device, nullptr); }

  template <class T, class Info, class Create>
  Unique<T> make(Create create, void(VKAPI_PTR* destroy)(VkDevice, T, const VkAllocationCallbacks*), const Info& info,
                 std::string_view action) const {
    T handle{};
    check(create(device, &info, nullptr, &handle), action);
    return {device, handle, destroy};
  }

  /// Names an object for debuggers and validation messages.
  template <class T> void name(VkObjectType type, const Unique<T>& object, std::string_view label) const {
    name(type, reinterpret_cast<std::uint64_t>(static_cast<T>(object)), label);
  }

  Instance instance;
  Chip chip;
  Api vk;
  VkDevice device{};
  VkQueue queue{};
  bool labels = false;
  bool presents = false;
  bool compares_in_samplers = true;  ///< A portability driver may lack it.

private:
  void name(VkObjectType type, std::uint64_t object, std::string_view label) const;
};

}  // namespace gimbal::hal::backend::vulkan
