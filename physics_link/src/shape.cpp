#include <gimbal/physics_link/link.hpp>

#include <bit>
#include <cstring>

namespace gimbal::link {
namespace {

template <class T> Vec3 read_point(const std::byte* at) {
  std::array<T, 3> point;
  std::memcpy(point.data(), at, sizeof point);
  return {static_cast<float>(point[0]), static_cast<float>(point[1]), static_cast<float>(point[2])};
}

std::uint64_t bits_of(float high, float low) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(high)} << 32 | std::bit_cast<std::uint32_t>(low);
}

template <class T> Pose read_pose(const T* matrix) {
  const auto column = [&](std::size_t first) {
    return read_point<T>(reinterpret_cast<const std::byte*>(matrix + first));
  };
  const Vec3 x = normalize(column(0)), y = normalize(column(4)), z = normalize(column(8));

  // Each candidate is the quaternion times one of its components. The largest loses the least precision.
  const std::array<float, 4> sizes{1 + x.x - y.y - z.z, 1 - x.x + y.y - z.z, 1 - x.x - y.y + z.z, 1 + x.x + y.y + z.z};
  const float xy = x.y + y.x, xz = x.z + z.x, yz = y.z + z.y, xw = y.z - z.y, yw = z.x - x.z, zw = x.y - y.x;
  const std::array<Quat, 4> candidates{
      {{sizes[0], xy, xz, xw}, {xy, sizes[1], yz, yw}, {xz, yz, sizes[2], zw}, {xw, yw, zw, sizes[3]}}};
  const Quat best = candidates[static_cast<std::size_t>(std::ranges::max_element(sizes) - sizes.begin())];
  return {column(12), mix(best, best, 0)};
}

}  // namespace

Vec3 VertexArray::operator[](std::size_t index) const {
  const std::byte* at = static_cast<const std::byte*>(data) + index * stride;
  return doubles ? read_point<double>(at) : read_point<float>(at);
}

Quat turn_y_to(Vec3 direction) {
  const Vec3 d = normalize(direction);
  const float sideways = std::hypot(d.x, d.z);
  if (sideways == 0) return d.y < 0 ? Quat{1, 0, 0, 0} : Quat{};
  return axis_angle({d.z, 0, -d.x}, std::atan2(sideways, d.y));
}

std::vector<Vec3> spread_directions(std::size_t count) {
  constexpr float golden_angle = 2.39996323F;
  std::vector<Vec3> directions;
  for (std::size_t i = 0; i < count; ++i) {
    const float y = 1 - (2 * static_cast<float>(i) + 1) / static_cast<float>(count);
    const float ring = std::sqrt(1 - y * y);
    const float angle = golden_angle * static_cast<float>(i);
    directions.push_back({ring * std::cos(angle), y, ring * std::sin(angle)});
  }
  return directions;
}

Pose pose_from_matrix(const float* matrix) { return read_pose(matrix); }
Pose pose_from_matrix(const double* matrix) { return read_pose(matrix); }

Axis axis_of(Vec3 gravity) {
  const Vec3 size = gravity * gravity;
  if (size.y >= size.x && size.y >= size.z) return Axis::y;
  return size.z >= size.x ? Axis::z : Axis::x;
}

std::uint64_t stamp(std::uint64_t so_far, Vec3 value) {
  return stamp(stamp(so_far, bits_of(value.x, value.y)), bits_of(value.z, 0));
}

std::uint64_t stamp(std::uint64_t so_far, const Pose& value) {
  const Quat& q = value.rotation;
  return stamp(stamp(stamp(so_far, value.position), bits_of(q.x, q.y)), bits_of(q.z, q.w));
}

}  // namespace gimbal::link
