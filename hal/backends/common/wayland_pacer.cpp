#include "wayland_pacer.hpp"

#include "driver_support.hpp"

#ifndef _WIN32
#include <poll.h>
#endif

namespace gimbal::hal::backend {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_refresh = 100ms;
/// A compositor may show a window again only once it has a frame of the right size.
constexpr auto between_hidden_frames = 1s;
constexpr std::uint32_t frame_request = 3;  // Its number in the wl_surface interface.

struct WaylandClient {
  Library library = Library::load("libwayland-client.so.0");
  void* (*create_queue)(void*) = library["wl_display_create_queue"];
  void (*destroy_queue)(void*) = library["wl_event_queue_destroy"];
  void* (*wrap)(void*) = library["wl_proxy_create_wrapper"];
  void (*destroy_wrapper)(void*) = library["wl_proxy_wrapper_destroy"];
  void (*set_queue)(void*, void*) = library["wl_proxy_set_queue"];
  void* (*request)(void*, std::uint32_t, const void*, ...) = library["wl_proxy_marshal_constructor"];
  int (*listen)(void*, const void*, void*) = library["wl_proxy_add_listener"];
  void (*destroy)(void*) = library["wl_proxy_destroy"];
  int (*dispatch)(void*, void*) = library["wl_display_dispatch_queue_pending"];
  int (*prepare_read)(void*, void*) = library["wl_display_prepare_read_queue"];
  int (*read)(void*) = library["wl_display_read_events"];
  void (*cancel_read)(void*) = library["wl_display_cancel_read"];
  int (*flush)(void*) = library["wl_display_flush"];
  int (*socket)(void*) = library["wl_display_get_fd"];
  const void* callback_interface = library["wl_callback_interface"].address;
};

const WaylandClient& wayland() {
  static const WaylandClient functions;
  return functions;
}

bool readable_within([[maybe_unused]] int socket, [[maybe_unused]] std::chrono::milliseconds time) {
#ifdef _WIN32
  return false;
#else
  pollfd wanted{socket, POLLIN, 0};
  return poll(&wanted, 1, static_cast<int>(time.count())) > 0;
#endif
}

}  // namespace

std::unique_ptr<WaylandPacer> WaylandPacer::for_window(const SurfaceDesc& desc) {
  if (desc.system != WindowSystem::wayland || !desc.vsync || !wayland().library) return nullptr;
  return std::unique_ptr<WaylandPacer>(new WaylandPacer(desc));
}

WaylandPacer::WaylandPacer(const SurfaceDesc& desc)
    : display_(desc.display),
      queue_(wayland().create_queue(display_)),
      surface_(wayland().wrap(reinterpret_cast<void*>(desc.window))) {
  wayland().set_queue(surface_, queue_);
}

WaylandPacer::~WaylandPacer() {
  if (request_) wayland().destroy(request_);
  wayland().destroy_wrapper(surface_);
  wayland().destroy_queue(queue_);
}

bool WaylandPacer::wait_for_turn() {
  if (request_) read_events_until(asked_at_ + longest_refresh);
  if (request_ && Clock::now() < asked_at_ + between_hidden_frames) return false;

  ask_for_turn();
  return true;
}

/// Reads at least once. Other threads may read the same connection, hence the steps.
void WaylandPacer::read_events_until(Clock::time_point deadline) {
  do {
    if (wayland().prepare_read(display_, queue_) == 0) {
      wayland().flush(display_);
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
      if (readable_within(wayland().socket(display_), std::max(left, 0ms)))
        wayland().read(display_);
      else
        wayland().cancel_read(display_);
    }
    if (wayland().dispatch(display_, queue_) < 0) return;
  } while (request_ && Clock::now() < deadline);
}

/// The request takes effect with the frame that the driver commits next.
void WaylandPacer::ask_for_turn() {
  static void (*const on_answer)(void*, void*, std::uint32_t) = [](void* pacer, void* request, std::uint32_t) {
    wayland().destroy(request);
    static_cast<WaylandPacer*>(pacer)->request_ = nullptr;
  };
  if (request_) wayland().destroy(request_);
  request_ = wayland().request(surface_, frame_request, wayland().callback_interface, nullptr);
  if (request_) wayland().listen(request_, &on_answer, this);
  asked_at_ = Clock::now();
}

}  // namespace gimbal::hal::backend
