#include "bullet_world.hpp"
#include "props.hpp"

namespace gimbal::demos {
namespace {

/// A tube swept along a trefoil knot.
render::Model knot() {
  constexpr std::uint32_t rings = 240;
  constexpr std::uint32_t sides = 20;
  const auto path = [](float t) {
    return Vec3{(2 + std::cos(3 * t)) * std::cos(2 * t), 1.3F * std::sin(3 * t),
                (2 + std::cos(3 * t)) * std::sin(2 * t)};
  };
  render::Mesh mesh;
  for (std::uint32_t ring = 0; ring < rings; ++ring) {
    const float t = 2 * pi * ring / rings;
    const Vec3 ahead = normalize(path(t + 0.01F) - path(t - 0.01F));
    for (std::uint32_t side = 0; side < sides; ++side) {
      mesh.normals.push_back(axis_angle(ahead, 2 * pi * side / sides) * normalize(cross(ahead, {0, 1, 0})));
      mesh.positions.push_back(path(t) + mesh.normals.back() * 0.55F);
      mesh.colors.push_back(link::gradient(0.5F + 0.5F * std::sin(t)));
      const auto at = [&](std::uint32_t r, std::uint32_t s) { return (ring + r) % rings * sides + (side + s) % sides; };
      mesh.indices.insert(mesh.indices.end(), {at(0, 0), at(0, 1), at(1, 1), at(0, 0), at(1, 1), at(1, 0)});
    }
  }

  render::Model model;
  add_part(model, std::move(mesh), {.roughness = 0.22F});
  return model;
}

/// The outermost points in a hundred directions. A model too thin to stand gets a thicker hull than it shows.
std::vector<Vec3> outline(std::span<const Vec3> points, Vec3 size) {
  const Vec3 padding{std::max(0.F, 0.25F - size.x / 2), std::max(0.F, 0.01F - size.y / 2),
                     std::max(0.F, 0.25F - size.z / 2)};
  std::vector<Vec3> directions = link::spread_directions(100);
  for (const Vec3 around : link::spread_directions(24))
    directions.push_back(around * 0.05F - Vec3{0, 1, 0});  // The feet.
  std::vector<Vec3> corners;
  for (const Vec3 way : directions) {
    const Vec3 outermost = std::ranges::max(points, {}, [&](Vec3 point) { return dot(point, way); });
    corners.push_back(outermost + Vec3{std::copysign(padding.x, way.x), std::copysign(padding.y, way.y),
                                       std::copysign(padding.z, way.z)});
  }
  return corners;
}

/// Plays the chosen clip, and fades from the last one to it.
void play_clips(sandbox::Stage& stage, const std::function<render::Actor&()>& actor, const render::Model& model) {
  constexpr double fade_seconds = 0.4;
  auto& chosen = stage.keep<int>(0);
  stage.tune("clip", chosen, 0, static_cast<int>(model.clips.size() - 1));
  stage.hint("It starts with " + model.clips[chosen].name);

  stage.on_frame([&stage, &chosen, actor, playing = chosen, last = chosen, since = -fade_seconds](float) mutable {
    if (chosen != playing) {
      last = std::exchange(playing, chosen);
      since = stage.time();
    }
    const auto share = static_cast<float>(std::clamp((stage.time() - since) / fade_seconds, 0.0, 1.0));
    actor().blend({{{static_cast<std::size_t>(last), stage.time(), 1 - share},
                    {static_cast<std::size_t>(playing), stage.time(), share}}});
  });
}

/// Exporters' units of light differ by hundreds, so the lamps are scaled to light the model's vertices well, at dusk.
void use_lamps(sandbox::Stage& stage, const std::function<render::Actor&()>& actor, const render::Model& model) {
  render::Scene spare;
  const render::Actor rest(spare, {.nodes = model.nodes});
  const std::vector<Vec3> points = model.points();
  std::vector<float> levels;
  for (std::size_t i = 0; i < points.size(); i += points.size() / 256 + 1) {
    float& level = levels.emplace_back();
    for (const auto& [name, node, light] : model.lamps) {
      const Vec3 way = rest.node_matrix(node) * light.position - points[i];
      level += light.intensity / (light.kind == render::LightKind::distant ? 1 : dot(way, way) + 1e-12F);
    }
  }

  std::ranges::sort(levels);
  const float level = levels[levels.size() * 3 / 4];
  if (!std::isnormal(level)) return;
  stage.scene().sun.intensity = 0.25F;
  stage.scene().sky.intensity = 0.25F;
  stage.on_frame([actor, level](float) { actor().set_lamp_brightness(1.5F / level); });
}

void model(sandbox::Stage& stage) {
  const std::string& path = stage.model_path();
  const auto shown = std::make_shared<const render::Model>(path.empty() ? knot() : render::load_model(path));
  for (const std::string& warning : shown->warnings) stage.warn(warning);

  // Centre it, and make its longest side 2 m.
  std::vector<Vec3> points = shown->points();
  if (points.empty()) throw Error(ErrorCode::bad_file, path + " holds no vertices to show");
  Bounds bounds;
  for (const Vec3 point : points) bounds.add(point);

  const float longest = std::max({bounds.size().x, bounds.size().y, bounds.size().z});
  const float scale = std::isnormal(longest) ? 2 / longest : 1;
  const Vec3 size = bounds.size() * scale;
  for (Vec3& point : points) point = (point - bounds.center()) * scale;

  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 2}));
  world.add_floor();
  const float drop = stage.slider("drop", 0.6F, 0, 5);
  const Quat tilt = axis_angle({1, 0, 0.6F}, std::min(drop, 1.F) * stage.slider("tilt", 0.15F, 0, pi));
  auto& body = world.add(world.hull(outline(points, size)), 20, {{0, size.y / 2 + drop + 0.02F, 0}, tilt});
  body.setDamping(0, 0.6F);
  mirror.set_look(&body, {.model = shown, .model_pose = {bounds.center() * -scale}, .model_scale = scale});

  const auto actor = [&mirror, &body]() -> render::Actor& { return *mirror.actor(&body); };
  if (!shown->clips.empty()) play_clips(stage, actor, *shown);
  if (!shown->lamps.empty() && stage.toggle("lamps", true)) use_lamps(stage, actor, *shown);
  const std::size_t views = shown->viewpoints.size();
  if (const std::size_t view = views > 0 ? stage.slider<std::size_t>("camera", 0, 0, views) : 0; view > 0)
    stage.on_frame(
        [&stage, actor, view](float) { static_cast<render::Camera&>(stage.camera()) = actor().camera(view - 1); });

  stage.report("vertices", static_cast<double>(points.size()));
  stage.report("clips", static_cast<double>(shown->clips.size()));
  report_height(stage, mirror);

  // From three quarters, on the side that shows the most of it.
  const Vec3 way =
      normalize(size.z > 1.5F * size.x ? Vec3{1, 0.42F, 0.75F} : Vec3{0.5F, size.y < 0.3F ? 0.9F : 0.45F, 1});
  const Vec3 middle{0, size.y / 2 + 0.3F * drop, 0};
  stage.camera().look_at(middle + way * (1.22F * length(size + Vec3{0, drop, 0}) + 0.2F + 0.45F * size.y), middle);
}

const sandbox::Demo model_entry{"model", "Your --model file, animated and dropped as a rigid body", model,
                                "Rigid bodies"};

}  // namespace
}  // namespace gimbal::demos
