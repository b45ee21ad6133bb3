#pragma once

#define VK_NO_PROTOTYPES
#define VK_ENABLE_BETA_EXTENSIONS
#include <vulkan/vulkan.h>

#include <string>
#include <vector>

namespace gimbal::test {

/// The controls of a driver that passes Mesa's software one off as the least that Gimbal accepts: a discrete
/// portability device with Vulkan 1.1, the smallest limits and no optional feature. It stands below the validation
/// layer, which therefore holds the back end to those limits.
struct LesserDriver {
  std::uint32_t vendor = 0;
  std::uint32_t allocations = 4096;
  std::uint32_t samplers = 4000;
  std::uint32_t stride_step = 4;
  bool compares_in_samplers = true;
  bool draws_to_depth32f = true;
  bool has_display = true;
  bool window_takes_blits = true;
  VkFormat only_window_format = VK_FORMAT_UNDEFINED;  ///< If set, the others are hidden.
  std::uint8_t driver_uuid = 1;
  VkDeviceSize largest_allocation = ~VkDeviceSize{0};  ///< A larger one finds no memory.

  /// Each counts down at its calls, and the one that takes it to zero finds no memory. Submissions stand apart, since
  /// validation takes one that failed for running.
  int calls_to_failure = 0;
  int submissions_to_failure = 0;
  bool lost = false;
  /// What the next calls to take and to present a window's image return, last first.
  std::vector<VkResult> acquires;
  std::vector<VkResult> presents;

  // What the back end did.
  VkPhysicalDeviceFeatures features{};
  VkPhysicalDevicePortabilitySubsetFeaturesKHR subset{};
  std::vector<std::string> extensions;
  int swapchains = 0;
};

/// Makes it the process's only driver, with its controls reset. Null if Mesa's is not installed.
LesserDriver* use_lesser_driver();

}  // namespace gimbal::test
