#pragma once

#include "api.hpp"

namespace gimbal::hal::backend::webgpu {

/// What WebGPU will say later.
struct Answer {
  /// For a callback, whose pointer leads to the answer.
  static void deliver(void* answer, std::optional<Error> failure = std::nullopt);

  bool arrived = false;
  std::optional<Error> failure;
  std::uint64_t submission = 0;  ///< The work that it waits for, in the implementation's own count; 0 for any.
};
using Request = std::shared_ptr<Answer>;

/// All that WebGPU's callbacks write to.
struct Inbox {
  /// The inbox keeps the answer for its callback, so nobody has to wait for it.
  Request new_request();
  void note_error(std::string_view message, bool out_of_memory);
  void note_loss(std::string_view message);

  std::optional<Error> error;  ///< The first that has not been thrown.
  std::optional<Error> loss;

private:
  std::vector<Request> requests_;  ///< Each is used again, so that a steady frame allocates nothing.
  std::size_t next_ = 0;
};

/// An open device with its queue. It is all that differs between wgpu-native and a browser, so native.cpp and
/// browser.cpp each define the first group of functions.
class Gpu {
public:
  /// What a surface can be set to, best first.
  struct Offers {
    std::vector<WGPUTextureFormat> formats;
    std::vector<WGPUPresentMode> modes;
  };

  static std::vector<Adapter> list();
  explicit Gpu(const Options& options);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  void submit(WGPUCommandBuffer commands);
  /// Arrives when all that has been submitted is done.
  Request when_done() const;
  Request map_to_read(WGPUBuffer buffer, std::uint64_t offset, std::uint64_t size) const;
  /// Ends the innermost error scope.
  Request pop_errors() const;
  /// Lets the answers arrive that are ready. With `until`, sleeps until that one may be.
  void poll(const Answer* until = nullptr) const;
  /// With `trusted`, an implementation may leave out its checks of indices and loops, as the other APIs do.
  Unique<WGPUShaderModule> compile(const std::string& wgsl, const std::string& label, bool trusted) const;
  Unique<WGPUSurface> make_surface(const SurfaceDesc& desc) const;
  Offers offers(WGPUSurface surface) const;
  /// Null if the surface has none to give now.
  static Unique<WGPUTexture> next_image(WGPUSurface surface);
  static void show(WGPUSurface surface);

  /// Throws what has gone wrong since the last call.
  void check() const;
  /// Throws the answer's failure.
  void wait(const Request& request) const;
  /// Returns what `make` does, or throws WebGPU's complaint with this code. In a browser that takes a round trip.
  template <class Make> auto checked(ErrorCode code, Make make) const {
    wgpuDevicePushErrorScope(device.get(), WGPUErrorFilter_Validation);
    wgpuDevicePushErrorScope(device.get(), WGPUErrorFilter_OutOfMemory);
    auto made = make();
    finish_checking(code);
    return made;
  }
  Unique<WGPUBuffer> make_buffer(std::uint64_t size, std::uint32_t usage, const std::string& label) const;

  std::unique_ptr<Inbox> inbox = std::make_unique<Inbox>();
  Unique<WGPUInstance> instance;
  Unique<WGPUAdapter> adapter;
  Unique<WGPUDevice> device;
  Unique<WGPUQueue> queue;
  DeviceInfo info;
  double seconds_a_tick = 1e-9;
  std::uint64_t last_id = 0;  ///< Numbers whatever a bind group may hold. Unlike an address, none comes twice.

private:
  /// Fills in `info`, whose name and kind are set.
  void describe(const WGPULimits& limits, bool timers);
  void finish_checking(ErrorCode code) const;

  [[maybe_unused]] std::uint64_t last_submission_ = 0;  ///< Only wgpu-native counts them.
  [[maybe_unused]] mutable std::uint32_t polls_ = 0;    ///< Since then. Only a browser counts them.
};

}  // namespace gimbal::hal::backend::webgpu
