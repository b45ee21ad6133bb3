#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <list>

#include "checks.hpp"
#include "color.hpp"
#include "mesh_pass.hpp"
#include "overlay_pass.hpp"
#include "particle_pass.hpp"
#include "pass_timers.hpp"
#include "shadows.hpp"

namespace gimbal::render {

using detail::Frame;
using detail::require;

namespace {

constexpr std::uint32_t max_views = 16;

void check_view_index(std::uint32_t view) {
  require(view < max_views, "there is no view {}; they run from 0 to {}", view, max_views - 1);
}

void check_frame(const Scene& scene, const Camera& camera, const Settings& settings) {
  require(is_finite(camera.position) && is_finite(camera.target) && is_finite(camera.up),
          "the camera's position, target or up is not finite");
  require(camera.fov_y > 0 && camera.fov_y < 3.14F, "the camera's fov_y is {}; it must be between 0 and pi radians",
          camera.fov_y);
  require(camera.near_plane > 0, "the camera's near_plane is {}; it must be positive", camera.near_plane);
  require(is_finite(scene.sun.direction) && length(scene.sun.direction) > 0,
          "the sun's direction is zero or not finite");
  require(settings.shadow_cascades <= detail::max_cascades, "shadow_cascades is {}; the most is {}",
          settings.shadow_cascades, detail::max_cascades);
}

detail::FrameUniforms camera_uniforms(const Scene& scene, const Camera& camera, Vec2 size) {
  const Mat4 view = to_matrix(inverse(camera.pose()));
  const float spread = std::tan(camera.fov_y / 2);
  return {.view_projection = camera.projection(size.x / size.y) * view,
          .view = view,
          .camera_position = camera.position,
          .near_plane = camera.near_plane,
          .tan_half_fov = {spread * size.x / size.y, spread},
          .size = size,
          .sun_direction = normalize(scene.sun.direction),
          .focus = std::max(length(camera.target - camera.position), 2 * camera.near_plane),
          .sun_color = detail::channels(scene.sun.color) * scene.sun.intensity,
          .exposure = scene.exposure};
}

bool has_occlusion(const Frame& frame) { return frame.settings.ambient_occlusion && !frame.settings.wireframe; }

/// One of the renderer's own passes over the scene. `followed` says that another of them comes later.
hal::PassDesc scene_pass(const Frame& frame, detail::Targets& targets, std::string_view label, bool followed) {
  const auto sees_scene = [](const Pass& pass) { return pass.when != When::before; };
  if (followed || std::ranges::any_of(frame.scene.passes, sees_scene)) return targets.scene_pass(frame, label);
  return targets.last_scene_pass(frame, label, detail::OverlayPass::reads_depth(frame.scene));
}

/// Gives a variable a value until the end of the scope.
template <class T> class Scoped {
public:
  Scoped(T& variable, T value) : variable_(variable), old_(std::exchange(variable, value)) {}
  Scoped(const Scoped&) = delete;
  ~Scoped() { variable_ = old_; }

private:
  T& variable_;
  T old_;
};

}  // namespace

class Renderer::Impl {
public:
  explicit Impl(const hal::Device& on) : device(on), pipelines_(on) {}

  hal::Texture render(Renderer& renderer, const Scene& scene, const Camera& camera, std::uint32_t width,
                      std::uint32_t height, std::uint32_t index) {
    if (!views_[index]) views_[index] = std::make_unique<View>(device, index);
    View& view = *views_[index];
    require(!view.recording && !drawing_, "only a pass that comes `before` may render, and only another view");
    const Scoped recording(view.recording, true);
    view.timers.begin_frame();
    view.commands.clear();
    view.targets.prepare(width, height, renderer.settings.multisample && can_multisample());

    const Vec2 size{static_cast<float>(width), static_cast<float>(height)};
    Frame frame{scene,
                detail::SceneData::of(scene),
                camera,
                renderer.settings,
                device,
                view.commands,
                pipelines_,
                view.timers.stats,
                camera_uniforms(scene, camera, size)};
    frame.lit.uniforms[0] = frame.uniforms;
    detail::DeviceScene& copies = copies_of(frame.data);
    prepare_lights(frame, view, copies);

    // These may change the scene or render other views, so the lights are prepared again after them.
    if (record_user_passes(renderer, frame, view, copies, When::before)) prepare_lights(frame, view, copies);
    const Scoped drawing(drawing_, true);
    record(renderer, frame, view, copies);
    view.timers.submit(view.commands);
    return view.targets.picture(frame);
  }

  const Stats& stats(std::uint32_t index) const { return views_[index] ? views_[index]->timers.stats : no_stats_; }

  const hal::Device device;

private:
  struct View {
    View(const hal::Device& device, std::uint32_t at) : index(at), commands(device.record()), timers(device) {}
    std::uint32_t index;
    hal::Commands commands;
    detail::PassTimers timers;
    detail::Targets targets;
    detail::Lamps lamps;
    bool recording = false;
  };

  /// OpenGL ES lets a driver offer no multisampling of half floats.
  bool can_multisample() {
    if (!can_multisample_) can_multisample_ = device.supports({.format = hal::Format::rgba16f, .samples = 4});
    return *can_multisample_;
  }

  detail::DeviceScene& copies_of(const detail::SceneData& data) {
    scenes_.remove_if([](const detail::DeviceScene& copies) { return copies.orphaned(); });
    for (detail::DeviceScene& copies : scenes_)
      if (copies.mirrors(data)) return copies;
    return scenes_.emplace_back(device, data);
  }

  void prepare_lights(Frame& frame, View& view, detail::DeviceScene& copies) {
    shadows_.prepare(frame);
    view.lamps.prepare(frame, copies.texture(frame, {}).binding);
    copies.prepare(frame);
  }

  void record(Renderer& renderer, Frame& frame, View& view, detail::DeviceScene& copies) {
    const auto time = [&](std::string_view name, auto pass) { view.timers.time(frame.commands, name, pass); };
    time("cull", [&] { meshes_.prepare(frame, view.lamps.views()); });
    if (frame.cascade_count() > 0) time("shadows", [&] { record_shadows(frame, copies); });
    if (!view.lamps.views().empty())
      time("lamp shadows", [&] { record_lamp_shadows(frame, view.lamps.views(), copies); });
    time("opaque", [&] { record_opaque(frame, view.targets, copies); });
    if (has_occlusion(frame)) time("occlusion", [&] { view.targets.apply_ambient_occlusion(frame); });
    record_user_passes(renderer, frame, view, copies, When::after_opaque);
    if (meshes_.any_transparent()) time("transparent", [&] { record_transparent(frame, view.targets, copies); });
    record_user_passes(renderer, frame, view, copies, When::after_transparent);
    time("tone mapping", [&] { view.targets.develop(frame); });
    record_user_passes(renderer, frame, view, copies, When::after);
    if (detail::OverlayPass::has_work(frame.scene))
      time("overlay", [&] { overlay_.draw(frame, copies, view.targets); });
  }

  void record_shadows(Frame& frame, detail::DeviceScene& copies) const {
    for (std::uint32_t cascade = 0; cascade < frame.cascade_count(); ++cascade) {
      const detail::FrameUniforms uniforms = shadows_.begin(frame, cascade);
      meshes_.draw_casters(frame, copies, cascade, uniforms);
      detail::draw_particle_shadows(frame, {.uniforms = {uniforms}});
      frame.commands.end_pass();
    }
  }

  void record_lamp_shadows(Frame& frame, std::span<const detail::LampView> views, detail::DeviceScene& copies) const {
    for (std::uint32_t map = 0; map < views.size(); ++map) {
      if (map % detail::lamp_maps_a_layer == 0) shadows_.begin_lamps(frame, map);
      const detail::FrameUniforms uniforms = detail::Shadows::uniforms_of(frame, views[map]);
      const hal::Draw draw{
          .uniforms = {uniforms}, .viewport = shadows_.viewport(map), .scissor = shadows_.viewport(map)};
      meshes_.draw_lamp_casters(frame, copies, map, draw);
      detail::draw_particle_shadows(frame, draw);
      if ((map + 1) % detail::lamp_maps_a_layer == 0 || map + 1 == views.size()) frame.commands.end_pass();
    }
  }

  void record_opaque(Frame& frame, detail::Targets& targets, detail::DeviceScene& copies) const {
    hal::PassDesc pass = scene_pass(frame, targets, "opaque", has_occlusion(frame) || meshes_.any_transparent());
    pass.colors[0].clear = std::array<float, 4>{};
    pass.depth.clear = 0.0F;
    frame.commands.begin_pass(pass);
    meshes_.draw_opaque(frame, copies, targets.scene_format());
    detail::draw_particles(frame, targets.scene_format());
    detail::draw_sky(frame, targets.scene_format());
    frame.commands.end_pass();
  }

  void record_transparent(Frame& frame, detail::Targets& targets, detail::DeviceScene& copies) const {
    frame.commands.begin_pass(scene_pass(frame, targets, "transparent", false));
    meshes_.draw_transparent(frame, copies, targets.scene_format());
    frame.commands.end_pass();
  }

  /// Returns whether there were any.
  bool record_user_passes(Renderer& renderer, Frame& frame, View& view, detail::DeviceScene& copies, When when) {
    bool any = false;
    for (const Pass& pass : frame.scene.passes) {
      if (pass.when != when || !pass.record) continue;
      any = true;
      view.timers.time(frame.commands, pass.name, [&] {
        PassContext context{renderer,
                            frame.scene,
                            device,
                            frame.commands,
                            frame.camera,
                            static_cast<std::uint32_t>(frame.uniforms.size.x),
                            static_cast<std::uint32_t>(frame.uniforms.size.y),
                            view.index,
                            {},
                            frame.lit,
                            pipelines_};
        const hal::TextureBinding white = copies.texture(frame, {}).binding;
        context.draw.textures[detail::scene_color_slot] = when == When::before ? white : view.targets.color_copy(frame);
        context.draw.textures[detail::scene_depth_slot] = when == When::before ? white : view.targets.depth_copy(frame);
        context.draw.count = 3;
        if (when == When::after)
          context.target = view.targets.picture_pass(frame, pass.name);
        else if (when != When::before)
          context.target = view.targets.scene_pass(frame, pass.name);
        pipelines_.user_format = when == When::after ? detail::TargetFormat{} : view.targets.scene_format();
        pass.record(context);
      });
    }
    return any;
  }

  detail::PipelineCache pipelines_;
  detail::Shadows shadows_;
  detail::MeshPass meshes_;
  detail::OverlayPass overlay_;
  std::list<detail::DeviceScene> scenes_;
  std::array<std::unique_ptr<View>, max_views> views_;
  Stats no_stats_;
  std::optional<bool> can_multisample_;
  bool drawing_ = false;  ///< A frame is using the passes above.
};

Settings preset(Quality quality) {
  if (quality == Quality::light)
    return {.shadow_cascades = 2, .soft_shadows = false, .multisample = false, .ambient_occlusion = false};
  if (quality == Quality::medium) return {.shadow_cascades = 3, .soft_shadows = false, .ambient_occlusion = false};
  return {};
}

Quality default_quality(const hal::DeviceInfo& device) {
  if (device.kind == hal::DeviceKind::discrete_gpu) return Quality::high;
  return device.kind == hal::DeviceKind::integrated_gpu ? Quality::medium : Quality::light;
}

Renderer::Renderer(const hal::Device& device)
    : settings(preset(default_quality(device.info()))), impl_(std::make_unique<Impl>(device)) {
  if (!device.info().render)
    fail(ErrorCode::unsupported, "the {} device cannot draw; open one with `render = true`", device.info().backend);
}

Renderer::Renderer(Renderer&&) noexcept = default;
Renderer& Renderer::operator=(Renderer&&) noexcept = default;
Renderer::~Renderer() = default;

hal::Texture Renderer::render(const Scene& scene, const Camera& camera, std::uint32_t width, std::uint32_t height,
                              std::uint32_t view) {
  check_view_index(view);
  check_frame(scene, camera, settings);
  require(width > 0 && height > 0, "a picture of {} x {} has no pixels", width, height);
  return impl_->render(*this, scene, camera, width, height, view);
}

const Stats& Renderer::stats(std::uint32_t view) const {
  check_view_index(view);
  return impl_->stats(view);
}

const hal::Device& Renderer::device() const { return impl_->device; }

}  // namespace gimbal::render
