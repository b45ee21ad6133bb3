#include "landscape.hpp"

#include <BulletCollision/CollisionShapes/btHeightfieldTerrainShape.h>

namespace gimbal::demos {
namespace {

float smooth_noise(float x, float z) {
  const auto corner = [&](int right, int down) {
    const std::uint64_t bits =
        link::stamp(link::stamp(7, std::llround(std::floor(x)) + right), std::llround(std::floor(z)) + down);
    return static_cast<float>(link::stamp(bits, 0) >> 40) / (1 << 23) - 1;
  };
  const auto ease = [](float t) { return t * t * (3 - 2 * t); };
  const float across = ease(x - std::floor(x));
  return std::lerp(std::lerp(corner(0, 0), corner(1, 0), across), std::lerp(corner(0, 1), corner(1, 1), across),
                   ease(z - std::floor(z)));
}

Color ground_color(const Landscape& land, Vec3 at, Vec3 normal) {
  const float patch = hills(at.x / 9, at.z / 9);
  Color color = blend(rgb(0x44703a), rgb(0x86994b), 0.5F + 0.8F * patch);
  color = blend(color, rgb(0x77716d), std::max((0.8F - normal.y) * 7, (at.y - 0.62F * land.snow_line + 2 * patch) / 2));
  color = blend(color, rgb(0xf6f8fb), at.y - land.snow_line + 3 * patch);
  color = blend(color, rgb(0xe2cf9f), (1 - at.y) * 1.6F + 0.3F * patch);
  return blend(color, blend(rgb(0x9c7b56), rgb(0xb89b74), 0.5F + hills(at.x / 3, at.z / 3)), land.track(at.x, at.z));
}

/// Fine light and dark flecks, which tile.
render::Image grain() {
  render::Image image{128, 128};
  Dice dice;
  for (std::uint32_t i = 0; i < image.width * image.height; ++i) {
    const auto grey = static_cast<std::uint8_t>(dice.between(222, 255));
    image.pixels.insert(image.pixels.end(), {grey, grey, grey, 255});
  }
  return image;
}

void add_firs(render::Scene& scene, BulletWorld& world, link::Mirror& mirror, const Landscape& land) {
  const render::MeshId cone = scene.add_mesh(render::cone_mesh(1, 1, 9));
  const render::MaterialId matt = scene.add_material({.roughness = 0.9F});
  auto& trunk = world.make<btCylinderShape>(btVector3(0.16F, 1.2F, 0.16F));
  Dice dice;
  for (int tries = 0, planted = 0; planted < land.trees && tries < 50 * land.trees; ++tries) {
    Vec3 at = dice.within({0.48F * land.side, 0, 0.48F * land.side});
    at.y = land.height(at.x, at.z);
    const auto on_track = [&](float x, float z) { return land.track(at.x + x, at.z + z) > 0; };
    if (at.y < 1.2F || at.y > 0.55F * land.snow_line || hills(at.x / 14 + 5, at.z / 14) < 0) continue;
    if (on_track(3, 0) || on_track(-3, 0) || on_track(0, 3) || on_track(0, -3)) continue;
    ++planted;
    mirror.set_look(&world.add(trunk, 0, {at}), {.color = rgb(0x5d4230), .material = matt});
    const float size = dice.between(0.75F, 1.3F);
    const Color needles = blend(rgb(0x1f4f38), rgb(0x4a7d3c), dice.between(0, 1));
    for (const float tier : {0.F, 1.F, 2.F})
      scene.add({cone,
                 matt,
                 {at + Vec3{0, 1.4F + 0.7F * tier, 0} * size},
                 Vec3{1 - 0.22F * tier, 0.8F, 1 - 0.22F * tier} * size,
                 needles});
  }
}

}  // namespace

float hills(float x, float z) {
  float sum = 0;
  for (const float fine : {1.F, 2.1F, 4.3F, 8.7F}) sum += smooth_noise(x * fine + fine, z * fine - fine) / fine;
  return 0.65F * sum;
}

void add_landscape(sandbox::Stage& stage, BulletWorld& world, link::Mirror& mirror, const Landscape& land) {
  constexpr int samples = 129;
  constexpr float limit = 200;  // Bullet centres a field between its limits, so these are equal and opposite.
  const float spacing = land.side / (samples - 1);
  auto& heights = world.make<std::vector<float>>();
  for (int row = 0; row < samples; ++row)
    for (int column = 0; column < samples; ++column)
      heights.push_back(land.height(column * spacing - land.side / 2, row * spacing - land.side / 2));
  auto& field = world.make<btHeightfieldTerrainShape>(samples, samples, heights.data(), -limit, limit, 1, false);
  field.setLocalScaling({spacing, 1, spacing});

  // The link would draw the field by itself. A model in its place can be painted.
  render::Mesh mesh = render::height_field_mesh(heights, samples, samples, {spacing, spacing});
  for (std::size_t i = 0; i < heights.size(); ++i)
    mesh.colors.push_back(ground_color(land, mesh.positions[i], mesh.normals[i]));
  mesh.uvs.clear();
  for (const Vec3 at : mesh.positions) mesh.uvs.push_back({at.x / 13, at.z / 13});

  auto painted = std::make_shared<render::Model>();
  add_part(*painted, std::move(mesh), {.roughness = 0.95F});
  painted->textures = {{grain()}};
  painted->materials[0].color_texture = 0;
  mirror.set_look(&world.add(field, 0, {}), {.model = painted});

  render::Scene& scene = stage.scene();
  const render::MaterialId water =
      scene.add_material({.color = rgb(0x17708f), .roughness = 0.22F, .casts_shadow = false});
  scene.add({scene.add_mesh(render::plane_mesh()), water});
  add_firs(scene, world, mirror, land);
}

}  // namespace gimbal::demos
