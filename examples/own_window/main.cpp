// A link and a scene in your own window and loop, with no sandbox. usage: own_window [FRAMES]
#include <ode/ode.h>
#include <gimbal/physics_link/mirror.hpp>
#include <gimbal/physics_link/ode.hpp>
#include <gimbal/render/render.hpp>

#include <iostream>

#define GLFW_INCLUDE_NONE
#define GLFW_EXPOSE_NATIVE_X11
#include <GLFW/glfw3.h>
#include <GLFW/glfw3native.h>

using namespace gimbal;

namespace {

void run(GLFWwindow* window, long frames) {
  const hal::Device device = hal::Device::open({.render = true});
  const auto surface =
      device.own(device.create_surface({hal::WindowSystem::x11, glfwGetX11Display(), glfwGetX11Window(window)}));
  render::Renderer renderer(device);

  const std::unique_ptr<dxWorld, decltype(&dWorldDestroy)> world(dWorldCreate(), dWorldDestroy);
  const std::unique_ptr<dxSpace, decltype(&dSpaceDestroy)> space(dSimpleSpaceCreate(nullptr), dSpaceDestroy);
  dWorldSetGravity(world.get(), 0, -9.81, 0);
  dCreatePlane(space.get(), 0, 1, 0, 0);
  for (int i = 0; i < 10; ++i) {
    dBodyID body = dBodyCreate(world.get());
    dBodySetPosition(body, 0.12 * i, 1 + 1.2 * i, 0);
    dGeomSetBody(dCreateBox(space.get(), 1, 1, 1), body);
  }

  const std::unique_ptr<link::Link> link = link::ode(world.get(), space.get());
  render::Scene scene;
  link::Mirror mirror(*link, scene);

  double last = glfwGetTime();
  for (; frames != 0 && glfwWindowShouldClose(window) == 0; --frames) {
    glfwPollEvents();
    const double now = glfwGetTime();
    mirror.advance(now - std::exchange(last, now));
    int width = 0;
    int height = 0;
    glfwGetFramebufferSize(window, &width, &height);
    if (width > 0 && height > 0)
      device.present(surface, renderer.render(scene, {.position = {5, 5, 12}}, width, height));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  dInitODE();
  glfwInit();
  glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);  // Gimbal makes what its back end needs.
  GLFWwindow* window = glfwCreateWindow(640, 360, "My engine", nullptr, nullptr);
  if (window == nullptr) throw std::runtime_error("cannot open a window");
  run(window, argc > 1 ? std::stol(argv[1]) : -1);
  glfwTerminate();
  dCloseODE();
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
