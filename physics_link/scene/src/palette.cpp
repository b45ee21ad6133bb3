#include <gimbal/physics_link/mirror.hpp>

namespace gimbal::link {

Color palette(std::size_t index) {
  constexpr std::array<std::uint32_t, 7> colors{0xe4572e, 0x1f8a99, 0xf2b134, 0x2d5186, 0xf0e6d2, 0x6fb38f, 0xee8a4e};
  return rgb(colors[index % colors.size()]);
}

Color gradient(float t) {
  constexpr std::array<std::uint32_t, 6> stops{0x24467a, 0x1f8a99, 0x7dba94, 0xf2c14e, 0xee8438, 0xd93f2b};
  const float along = (t > 0 ? std::min(t, 1.F) : 0) * (stops.size() - 1);
  const std::size_t first = std::min(static_cast<std::size_t>(along), stops.size() - 2);
  const Color a = rgb(stops[first]);
  const Color b = rgb(stops[first + 1]);
  const Vec3 mixed = mix(Vec3{a.r, a.g, a.b}, Vec3{b.r, b.g, b.b}, along - static_cast<float>(first));
  return {mixed.x, mixed.y, mixed.z};
}

}  // namespace gimbal::link
