#include "lamps.hpp"

#include <gimbal/support/rounding.hpp>

#include <numbers>

#include "color.hpp"
#include "geometry.hpp"

namespace gimbal::render::detail {
namespace {

constexpr std::size_t most_lamps = 4096;

// As in detail/lamps.glsl.
constexpr std::size_t lamp_cells = 128;
constexpr std::size_t lamp_line = 3 * lamp_cells;
constexpr std::size_t lamps_a_channel = 24;
constexpr std::size_t lamps_a_word = 4 * lamps_a_channel;

/// The light at which a lamp with no range of its own ends.
constexpr float faintest_light = 1.0F / 1024;
/// The widest spot that one shadow map holds, in radians from its axis.
constexpr float widest_beam = 1.2F;
/// A distant light is a point this many times as far away as the camera's target.
constexpr float distant_light_away = 1e4F;

std::uint32_t maps_of(const Light& light) {
  if (!light.shadows || light.kind == LightKind::distant) return 0;
  return light.kind == LightKind::spot && light.outer_angle <= widest_beam ? 1 : 6;
}

/// The same as a point or a spot, with a range and a unit direction.
Light resolved(Light light, const Frame& frame) {
  light.direction = normalize(light.direction);
  light.outer_angle = std::min(light.outer_angle, std::numbers::pi_v<float>);
  if (light.kind == LightKind::distant) {
    const float away = distant_light_away * frame.uniforms.focus;
    return {.position = frame.camera.target - light.direction * away,
            .color = light.color,
            .intensity = light.intensity * away * away,
            .range = 16 * away};
  }

  const float brightest = std::max({light.color.r, light.color.g, light.color.b}) * light.intensity;
  if (light.range == 0) light.range = std::sqrt(brightest * frame.scene.exposure / faintest_light);
  return light;
}

/// The centre of a sphere round all that it lights, and the radius.
std::pair<Vec3, float> sphere_round(const Light& light) {
  if (light.kind != LightKind::spot || light.outer_angle > 1) return {light.position, light.range};
  const float radius = light.range / (2 * std::cos(light.outer_angle));
  return {light.position + light.direction * radius, radius};
}

/// Sets a lamp's bit in the cells of one axis from `span.x` to `span.y`.
void mark_cells(std::span<float4> cells, Vec2 span, std::size_t lamp) {
  constexpr std::array channels{&float4::x, &float4::y, &float4::z, &float4::w};
  const auto cell = [](float at) { return static_cast<std::size_t>(std::clamp<float>(at, 0, lamp_cells - 1)); };
  const auto channel = channels[lamp % lamps_a_word / lamps_a_channel];
  const auto bit = static_cast<float>(1U << lamp % lamps_a_channel);
  for (std::size_t i = cell(span.x); i <= cell(span.y); ++i) cells[i].*channel += bit;
}

}  // namespace

Mat4 LampView::projection() const {
  const float nearest = range / 512;
  const float zoom = 1 / tan_half_fov;
  const float stretch = range / (range - nearest);
  return Mat4{{zoom, 0, 0, 0, 0, zoom, 0, 0, 0, 0, -stretch, -1, 0, 0, -nearest * stretch, 0}} *
         to_matrix({{}, inverse(pose.rotation)});
}

std::uint32_t lamp_maps_of(const SceneData& data) {
  std::uint32_t maps = 0;
  data.lights.for_each([&](LightId, const Light& light) { maps = std::min(maps + maps_of(light), most_lamp_maps); });
  return maps;
}

void Lamps::gather(const Frame& frame) {
  const FrameUniforms& u = frame.uniforms;
  seen_.clear();
  seen_.reserve(frame.data.lights.size());
  frame.data.lights.for_each([&](LightId id, const Light& given) {
    if (given.kind != LightKind::point && !(length(given.direction) > 0)) return;
    const Light light = resolved(given, frame);
    const auto [center, radius] = sphere_round(light);
    const Vec3 at = u.view * center;
    const Vec2 depths{std::max(-at.z - radius, u.near_plane), radius - at.z};
    if (!is_finite(at) || !(depths.y > depths.x) || !std::isfinite(radius) || light.intensity == 0) return;

    const auto cells = [&, radius = radius](float middle, float slope) {
      const float low = middle - radius, high = middle + radius;
      const float scale = lamp_cells / (2 * slope);
      return Vec2{low / (low > 0 ? depths.y : depths.x) * scale + lamp_cells / 2.0F,
                  high / (high < 0 ? depths.y : depths.x) * scale + lamp_cells / 2.0F};
    };
    const Vec2 columns = cells(at.x, u.tan_half_fov.x);
    const Vec2 rows = cells(at.y, u.tan_half_fov.y);
    if (std::min(columns.y, rows.y) < 0 || std::max(columns.x, rows.x) > lamp_cells) return;
    const float distance = given.kind == LightKind::distant ? 0 : length(light.position - frame.camera.target);
    seen_.push_back({light, {columns, rows, depths}, distance, slot_of(id)});
  });

  std::ranges::sort(seen_, {}, [](const Seen& seen) { return std::pair(seen.distance, seen.slot); });
  seen_.resize(std::min(seen_.size(), most_lamps));
}

void Lamps::write_lamp(std::size_t index, std::uint32_t words, const Frame& frame) {
  const Light& light = seen_[index].light;
  const std::uint32_t maps = views_.size() + maps_of(light) <= most_lamp_maps ? maps_of(light) : 0;
  const float first_map = maps == 0 ? -1 : static_cast<float>(views_.size()) + (maps == 6 ? 0.5F : 0);
  for (std::uint32_t map = 0; map < maps; ++map) {
    constexpr std::array<Vec3, 6> axes{{{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}}};
    const Vec3 back = -(maps == 6 ? axes[map] : light.direction);
    const Vec3 right = sideways({0, 1, 0}, back);
    // The margin is for the filter's taps.
    const float spread = (maps == 6 ? 1 : std::tan(std::max(light.outer_angle, 0.01F))) *
                         (1 + 12 / static_cast<float>(frame.settings.shadow_size));
    const std::size_t first = 4 * views_.size();
    views_.push_back({{light.position, rotation_to(right, cross(back, right), back)}, spread, light.range});
    const std::array<float, 16> m = views_.back().projection().m;
    for (std::size_t row = 0; row < 4; ++row) texels_[first + row] = {m[row], m[4 + row], m[8 + row], m[12 + row]};
  }

  const auto texel = [](Vec3 v, float w) { return float4{v.x, v.y, v.z, w}; };
  const float edge = std::cos(light.outer_angle);
  const float sharpness = 1 / std::max(std::cos(std::min(light.inner_angle, light.outer_angle)) - edge, 1e-4F);
  float4* const place = &texels_[(1 + words) * lamp_line + 3 * index];
  place[0] = texel(light.position, 1 / (light.range * light.range));
  place[1] = texel(channels(light.color) * light.intensity, first_map);
  place[2] = light.kind == LightKind::spot ? texel(light.direction * sharpness, -edge * sharpness) : texel({}, 1);
}

void Lamps::upload(const Frame& frame) {
  const hal::Device& device = frame.device;
  const auto lines = static_cast<std::uint32_t>(texels_.size() / lamp_line);
  if (!texture_ || device.describe(texture_).height != lines) {
    outgrown_ = std::move(texture_);
    texture_ = device.own(
        device.create_texture({.width = lamp_line, .height = lines, .format = hal::Format::rgba32f, .label = "lamps"}));
  }
  device.write_pixels(texture_, std::as_bytes(std::span(texels_)));
}

void Lamps::prepare(Frame& frame, const hal::TextureBinding& white) {
  gather(frame);
  views_.clear();
  const auto words = static_cast<std::uint32_t>(divide_up(seen_.size(), lamps_a_word));
  frame.uniforms.lamp_words = static_cast<float>(words);
  frame.lit.textures[lamp_slot] = white;
  if (seen_.empty()) return;

  // The slices cover the depths that lamps reach, short of those that hardly any pixel has.
  Vec2 depths = seen_[0].spans[2];
  for (const Seen& seen : seen_) depths = {std::min(depths.x, seen.spans[2].x), std::max(depths.y, seen.spans[2].y)};
  const float nearest = std::log2(std::max(depths.x, frame.uniforms.focus / 32));
  const float scale = lamp_cells / std::max(std::log2(std::min(depths.y, frame.uniforms.focus * 64)) - nearest, 0.01F);
  frame.uniforms.lamp_slicing = {scale, -nearest * scale};

  // Room for all the scene's lights, so that nothing is allocated when the camera moves.
  const std::size_t room = std::min(frame.data.lights.size(), most_lamps);
  texels_.assign((1 + divide_up(room, lamps_a_word) + divide_up(room, lamp_cells)) * lamp_line, {});
  views_.reserve(most_lamp_maps);
  for (std::size_t i = 0; i < seen_.size(); ++i) {
    std::array<Vec2, 3> spans = seen_[i].spans;
    spans[2] = {(std::log2(spans[2].x) - nearest) * scale, (std::log2(spans[2].y) - nearest) * scale};
    for (std::size_t axis = 0; axis < 3; ++axis)
      mark_cells(std::span(texels_).subspan((1 + i / lamps_a_word) * lamp_line + axis * lamp_cells), spans[axis], i);
    write_lamp(i, words, frame);
  }

  upload(frame);
  frame.lit.textures[lamp_slot] = {texture_, frame.pipelines.clamped(hal::Filter::nearest)};
}

}  // namespace gimbal::render::detail
