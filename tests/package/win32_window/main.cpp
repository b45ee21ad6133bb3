// Renders a scene into a Win32 window, at two sizes, and compares the window's pixels with the frame.
// usage: win32_window SCREENSHOT.png
#include <gimbal/render/render.hpp>

#include <iostream>

#include <windows.h>

using namespace gimbal;

namespace {

/// The largest difference in any channel, over a grid of the screen's pixels.
int difference_on_screen(const render::Image& frame) {
  HDC screen = GetDC(nullptr);
  int largest = 0;
  for (std::uint32_t y = 5; y < frame.height; y += 20)
    for (std::uint32_t x = 5; x < frame.width; x += 20) {
      const COLORREF shown = GetPixel(screen, x, y);
      for (int channel = 0; channel < 3; ++channel) {
        const int drawn = frame.pixels[4 * (y * frame.width + x) + channel];
        largest = std::max(largest, std::abs(drawn - static_cast<int>((shown >> 8 * channel) & 255)));
      }
    }
  ReleaseDC(nullptr, screen);
  return largest;
}

void run(HWND window, const std::string& screenshot) {
  const hal::Device device = hal::Device::open({.render = true});
  const auto surface = device.own(device.create_surface(
      {hal::WindowSystem::win32, GetModuleHandleW(nullptr), reinterpret_cast<std::uintptr_t>(window)}));
  render::Renderer renderer(device);
  render::Scene scene;
  scene.add({.mesh = scene.add_mesh(render::plane_mesh()), .material = scene.add_material(render::ground_material())});
  scene.add({.mesh = scene.add_mesh(render::sphere_mesh(2)), .pose = {{0, 2, 0}}, .color = rgb(0xe02010)});

  for (const auto& [width, height] : {std::pair{320, 180}, {400, 300}}) {
    MoveWindow(window, 0, 0, width, height, TRUE);
    render::Image frame;
    // The window system may take a few frames to catch up.
    for (int tries = 0; frame.pixels.empty() || difference_on_screen(frame) > 1; ++tries) {
      if (tries == 50) throw std::runtime_error("the window does not show the frame");
      for (MSG message; PeekMessageW(&message, nullptr, 0, 0, PM_REMOVE) != 0;) DispatchMessageW(&message);
      const hal::Texture picture = renderer.render(scene, {}, width, height);
      device.present(surface, picture);
      frame = render::read_image(device, picture);
    }
    const std::uint8_t* middle = &frame.pixels[4 * (height / 2 * width + width / 2)];
    if (middle[0] < 2 * middle[2]) throw std::runtime_error("the red ball is not in the middle");
    render::save_png(screenshot, frame);
  }
  std::cout << device.info().backend << " showed its frames in a Win32 window\n";
}

}  // namespace

int main(int argc, char** argv) try {
  const WNDCLASSW type{.lpfnWndProc = DefWindowProcW, .lpszClassName = L"Test"};
  RegisterClassW(&type);
  run(CreateWindowExW(0, L"Test", L"", WS_POPUP | WS_VISIBLE, 0, 0, 64, 64, nullptr, nullptr, nullptr, nullptr),
      argc > 1 ? argv[1] : "window.png");
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
