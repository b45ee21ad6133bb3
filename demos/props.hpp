#pragma once

#include <gimbal/sandbox/sandbox.hpp>

#include <numbers>

// Small things that the rigid-body demos share.
namespace gimbal::demos {

inline constexpr float pi = std::numbers::pi_v<float>;

inline Quat about_x(float angle) { return axis_angle({1, 0, 0}, angle); }
inline Quat about_y(float angle) { return axis_angle({0, 1, 0}, angle); }
inline Quat about_z(float angle) { return axis_angle({0, 0, 1}, angle); }

/// How far `index` is through `count` things, from 0 to 1.
inline float along(int index, int count) { return count > 1 ? static_cast<float>(index) / (count - 1.F) : 0; }

/// The same numbers on every platform, which the standard library's distributions do not promise.
class Dice {
public:
  float between(float low, float high) {
    state_ = link::stamp(state_, ++rolls_);
    return low + (high - low) * static_cast<float>(state_ >> 40) / (1 << 24);
  }
  Vec3 within(Vec3 half) { return Vec3{between(-1, 1), between(-1, 1), between(-1, 1)} * half; }
  Quat turn() {
    const Vec3 axis = within({1, 1, 1});
    return axis_angle(axis, between(0, 2 * pi));
  }

private:
  std::uint64_t state_ = 1;
  std::uint64_t rolls_ = 0;
};

inline Color blend(Color a, Color b, float t) {
  const Vec3 mixed = mix(Vec3{a.r, a.g, a.b}, Vec3{b.r, b.g, b.b}, std::clamp(t, 0.F, 1.F));
  return {mixed.x, mixed.y, mixed.z};
}

inline const Color slate = rgb(0x3b4656);
inline const Color ivory = rgb(0xf0e6d2);
inline const Color timber = rgb(0xc08a52);

inline link::Look steel(sandbox::Stage& stage) {
  return {.material = stage.scene().add_material({.color = rgb(0xc4c9d1), .roughness = 0.2F, .metallic = 1})};
}

/// Adds a mesh with a material of its own to a model, on a node of its own.
inline void add_part(render::Model& model, render::Mesh mesh, const render::Material& material, const Pose& pose = {}) {
  const auto index = static_cast<std::uint32_t>(model.parts.size());
  model.nodes.push_back({.pose = pose});
  model.meshes.push_back(std::move(mesh));
  model.materials.push_back({material});
  model.parts.push_back({.mesh = index, .material = index, .node = index});
}

/// Does something once, before the first step from this time on.
inline void at_time(sandbox::Stage& stage, double seconds, std::function<void()> action) {
  stage.on_step([&stage, seconds, action = std::move(action), done = false](float) mutable {
    if (stage.time() >= seconds && !std::exchange(done, true)) action();
  });
}

/// Reports `height`: that of the highest body's origin.
inline void report_height(sandbox::Stage& stage, const link::Mirror& mirror) {
  stage.report("height", [&mirror] {
    float highest = 0;
    for (const Pose& pose : mirror.link().poses()) highest = std::max(highest, (mirror.upright() * pose.position).y);
    return highest;
  });
}

/// Reports `lowest`: the height of the lowest dynamic body's origin, which is below 0 if one fell through the floor.
inline void report_lowest(sandbox::Stage& stage, const link::Mirror& mirror) {
  stage.report("lowest", [&mirror] {
    float lowest = std::numeric_limits<float>::max();
    for (const link::Body& body : mirror.link().bodies())
      if (body.motion == link::Motion::dynamic)
        lowest = std::min(lowest, (mirror.upright() * mirror.link().pose(body.id).position).y);
    return lowest;
  });
}

}  // namespace gimbal::demos
