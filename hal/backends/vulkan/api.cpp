#include "api.hpp"

#include <algorithm>
#include <cstdlib>

namespace gimbal::hal::backend::vulkan {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";

// In the order of WindowSystem.
constexpr std::array<WindowExtension, 5> window_extensions{{
    {"VK_KHR_xlib_surface", "vkCreateXlibSurfaceKHR", VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR},
    {"VK_KHR_wayland_surface", "vkCreateWaylandSurfaceKHR", VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR},
    {"VK_KHR_win32_surface", "vkCreateWin32SurfaceKHR", VK_STRUCTURE_TYPE_WIN32_SURFACE_CREATE_INFO_KHR},
    {"VK_EXT_metal_surface", "vkCreateMetalSurfaceEXT", VK_STRUCTURE_TYPE_METAL_SURFACE_CREATE_INFO_EXT},
    {"VK_KHR_android_surface", "vkCreateAndroidSurfaceKHR", VK_STRUCTURE_TYPE_ANDROID_SURFACE_CREATE_INFO_KHR},
}};

#if defined(_WIN32)
constexpr std::array loader_files{"vulkan-1.dll"};
#elif defined(__APPLE__)
// The system looks in neither of Homebrew's folders. MoltenVK also works with no loader, though then with no layers.
constexpr std::array loader_files{
    "libvulkan.1.dylib", "/opt/homebrew/lib/libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib",
    "libMoltenVK.dylib", "/opt/homebrew/lib/libMoltenVK.dylib", "/usr/local/lib/libMoltenVK.dylib"};
#elif defined(__ANDROID__)
constexpr std::array loader_files{"libvulkan.so"};
#else
constexpr std::array loader_files{"libvulkan.so.1"};
#endif

Library open_loader() {
  for (const char* file : loader_files)
    if (const Library library = Library::load(file)) return library;

  // An SDK or a Homebrew in a folder of the user's choice.
  for (const char* variable : {"VULKAN_SDK", "HOMEBREW_PREFIX"}) {
    const char* prefix = std::getenv(variable);
    if (prefix == nullptr || *prefix == 0) continue;
    if (const Library library = Library::load(fmt::format("{}/lib/{}", prefix, loader_files[0]).c_str()))
      return library;
  }
  return {};
}

/// Asked for Wayland, Mesa tries to connect, and complains on standard error if nothing says where to.
bool may_be_running(const WindowExtension& extension) {
  return extension.type != VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR || std::getenv("XDG_RUNTIME_DIR") ||
         std::getenv("WAYLAND_DISPLAY") || std::getenv("WAYLAND_SOCKET");
}

struct Failure {
  VkResult result;
  ErrorCode code;
  const char* cause;
};

Error error_of(VkResult result, std::string_view action) {
  constexpr std::array<Failure, 12> known{{
      {VK_ERROR_OUT_OF_HOST_MEMORY, ErrorCode::out_of_memory, "the host is out of memory"},
      {VK_ERROR_OUT_OF_DEVICE_MEMORY, ErrorCode::out_of_memory, "the device is out of memory"},
      {VK_ERROR_MEMORY_MAP_FAILED, ErrorCode::out_of_memory, "the host is out of address space"},
      {VK_ERROR_TOO_MANY_OBJECTS, ErrorCode::out_of_memory, "there are too many of that kind; destroy some"},
      {VK_ERROR_FORMAT_NOT_SUPPORTED, ErrorCode::unsupported, "the device lacks the format"},
      {VK_ERROR_DEVICE_LOST, ErrorCode::device_lost, "the device is lost; open a new one"},
      {VK_ERROR_INCOMPATIBLE_DRIVER, ErrorCode::unavailable, "no driver is installed, or none that works here"},
      {VK_ERROR_INITIALIZATION_FAILED, ErrorCode::driver, "the driver failed to set it up"},
      {VK_ERROR_INVALID_EXTERNAL_HANDLE, ErrorCode::driver, "the memory is from another device or driver"},
      {VK_ERROR_SURFACE_LOST_KHR, ErrorCode::driver, "the window is gone"},
      {VK_ERROR_NATIVE_WINDOW_IN_USE_KHR, ErrorCode::driver, "the window already has a surface or a client API"},
      {VK_ERROR_UNKNOWN, ErrorCode::driver, "the driver reports an error"},
  }};
  const Failure& failure = *std::ranges::find(known.begin(), known.end() - 1, result, &Failure::result);
  return {failure.code,
          fmt::format("Vulkan could not {}: {} (VkResult {})", action, failure.cause, static_cast<int>(result))};
}

VKAPI_ATTR VkBool32 VKAPI_CALL pass_on_message(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                                               const VkDebugUtilsMessengerCallbackDataEXT* message, void* log) {
  // One fragment shader may serve passes with fewer targets than it has outputs.
  const std::string_view id = message->pMessageIdName ? message->pMessageIdName : "";
  if (id.ends_with("OutputNotConsumed")) return VK_FALSE;
  try {
    (*static_cast<std::function<void(std::string_view)>*>(log))(message->pMessage);
  } catch (...) {  // An exception must not unwind through the driver.
  }
  return VK_FALSE;
}

}  // namespace

void fail(VkResult result, std::string_view action) { throw error_of(result, action); }

bool has_extension(std::span<const VkExtensionProperties> extensions, std::string_view name) {
  return std::ranges::any_of(extensions, [&](const auto& extension) { return extension.extensionName == name; });
}

WindowExtension window_extension(WindowSystem system) { return translate(system, window_extensions); }

#define GIMBAL_FIND(name) reinterpret_cast<PFN_vk##name>(find("vk" #name))

Instance::Instance(const Options& options) : log_(options.log) {
  if (!find("vkEnumerateInstanceVersion"))
    throw Error(ErrorCode::unavailable, "the Vulkan loader has only version 1.0, and 1.1 is needed");
  const auto offered = [&](const char* layer) {
    return enumerate<VkExtensionProperties>("list its extensions", GIMBAL_FIND(EnumerateInstanceExtensionProperties),
                                            layer);
  };
  const bool validate =
      options.validate &&
      std::ranges::any_of(
          enumerate<VkLayerProperties>("list its layers", GIMBAL_FIND(EnumerateInstanceLayerProperties)),
          [](const auto& layer) { return std::string_view(layer.layerName) == validation_layer; });
  auto available = offered(nullptr);
  if (validate) std::ranges::copy(offered(validation_layer), std::back_inserter(available));

  const auto want = [&](const char* name) {
    const bool found = has_extension(available, name);
    if (found) extensions_.push_back(name);
    return found;
  };

  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Gimbal", .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application,
                            .enabledLayerCount = validate ? 1U : 0U,
                            .ppEnabledLayerNames = &validation_layer};
  if (want(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME))
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
  if (options.render && want(VK_KHR_SURFACE_EXTENSION_NAME))
    for (const WindowExtension& extension : window_extensions)
      if (may_be_running(extension)) want(extension.name);

  const bool debug_utils = want(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  const VkValidationFeatureEnableEXT synchronisation = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  VkValidationFeaturesEXT validation{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                     .enabledValidationFeatureCount = 1,
                                     .pEnabledValidationFeatures = &synchronisation};
  if (validate && want(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME)) chain(info, validation);
  info.enabledExtensionCount = count_of(extensions_);
  info.ppEnabledExtensionNames = extensions_.data();
  if (const VkResult result = GIMBAL_FIND(CreateInstance)(&info, nullptr, &handle); result < 0)
    throw Error(ErrorCode::unavailable, error_of(result, "start").what());

#define GIMBAL_LOAD(name) api.name = GIMBAL_FIND(name);
  GIMBAL_VULKAN_INSTANCE_FUNCTIONS(GIMBAL_LOAD)
#undef GIMBAL_LOAD

  if (!validate || !debug_utils) return;
  const VkDebugUtilsMessengerCreateInfoEXT messenger{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = pass_on_message,
      .pUserData = &log_};
  if (const VkResult result = api.CreateDebugUtilsMessengerEXT(handle, &messenger, nullptr, &messenger_); result < 0) {
    api.DestroyInstance(handle, nullptr);
    fail(result, "listen to its validation");
  }
}

#undef GIMBAL_FIND

Instance::~Instance() {
  if (messenger_) api.DestroyDebugUtilsMessengerEXT(handle, messenger_, nullptr);
  api.DestroyInstance(handle, nullptr);
}

PFN_vkVoidFunction Instance::find(const char* function) const {
  static const PFN_vkGetInstanceProcAddr lookup = open_loader()["vkGetInstanceProcAddr"];
  if (!lookup) fail(ErrorCode::unavailable, "the Vulkan loader, {}, cannot be loaded; install it", loader_files[0]);
  return lookup(handle, function);
}

bool Instance::enabled(std::string_view extension) const { return std::ranges::count(extensions_, extension) != 0; }

}  // namespace gimbal::hal::backend::vulkan
