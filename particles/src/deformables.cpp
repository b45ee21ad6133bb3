#include <gimbal/particles/deformables.hpp>
#include <gimbal/support/fail.hpp>

#include <numbers>
#include <optional>
#include <unordered_map>

#include "deformable_mesh.hpp"
#include "deformable_model.hpp"

namespace gimbal::particles {

namespace deformable {
namespace {

constexpr float max_substeps = 10'000;
/// The edges of two squares, and the tetrahedra of one cell. Larger clusters take fewer colours but fewer items.
constexpr std::uint32_t edges_in_cluster = 6;
constexpr std::uint32_t tetrahedra_in_cluster = 5;

template <class T> using Owned = hal::Owned<hal::Buffer<T>>;

template <class T> Owned<T> upload(const hal::Device& device, const std::vector<T>& data, std::string_view label) {
  const hal::Limits& limits = device.info().limits;
  const std::uint64_t most = std::min(limits.view_bytes, limits.buffer_bytes) / sizeof(T);
  if (data.size() > most)
    fail(ErrorCode::limit_exceeded, "{} {} do not fit on {}, which takes at most {}", data.size(), label,
         device.info().name, most);
  return device.own(
      device.create_buffer<T>({.count = std::max<std::size_t>(data.size(), 1), .data = data, .label = label}));
}

/// Edges or tetrahedra on the device, in the order of their schedule.
template <class Element> struct Elements {
  Elements(const hal::Device& device, const std::vector<Element>& elements, std::size_t vertex_count,
           std::uint32_t cluster_size, std::string_view label) {
    std::vector<std::uint32_t> corners;
    for (const Element& element : elements) {
      const uint4 at = element.vertices;
      corners.insert(corners.end(), {at.x, at.y, at.z, at.w});
    }

    Schedule order = schedule(corners, vertex_count, cluster_size);
    std::vector<Element> sorted;
    sorted.reserve(elements.size());
    for (const std::uint32_t index : order.elements) sorted.push_back(elements[index]);
    data = upload(device, sorted, label);
    starts = upload(device, order.cluster_starts, "clusters");
    colors = std::move(order.color_starts);
  }

  template <class Dispatch> void for_each_color(Dispatch dispatch) const {
    for (std::size_t i = 1; i < colors.size(); ++i) dispatch(colors[i - 1], colors[i] - colors[i - 1]);
  }

  Owned<Element> data;
  Owned<std::uint32_t> starts;
  std::vector<std::uint32_t> colors;
};

/// The triangles round each vertex.
struct Fans {
  Fans(const hal::Device& device, const Model& model) {
    const Incidence incidence(model.triangles, model.places.size());
    std::vector<std::uint32_t> firsts{0};
    std::vector<uint2> pairs;
    for (std::size_t vertex = 0; vertex < model.places.size(); ++vertex) {
      for (const std::uint32_t place : incidence[vertex])
        pairs.push_back({model.triangles[next_corner(place)], model.triangles[next_corner(next_corner(place))]});
      firsts.push_back(static_cast<std::uint32_t>(pairs.size()));
    }
    starts = upload(device, firsts, "fans");
    corners = upload(device, pairs, "corners of triangles");
  }

  Owned<std::uint32_t> starts;
  Owned<uint2> corners;
};

Model model_of(const DeformablesDesc& desc) {
  require(!desc.cloths.empty() || !desc.soft_bodies.empty(), "deformables need a cloth or a soft body");
  detail::require_finite("deformables: gravity", desc.gravity);
  detail::require_positive("deformables: the substep rate", desc.substep_rate);
  check_vertex_count("the deformables", static_cast<double>(desc.vertex_count()));
  Model model;
  for (std::size_t i = 0; i < desc.cloths.size(); ++i) model.add(fmt::format("cloth {}", i), desc.cloths[i]);
  for (std::size_t i = 0; i < desc.soft_bodies.size(); ++i)
    model.add(fmt::format("soft body {}", i), desc.soft_bodies[i]);
  return model;
}

}  // namespace
}  // namespace deformable

class Deformables::Impl {
public:
  Impl(const hal::Device& device, const DeformablesDesc& desc, const deformable::Model& model)
      : device_(device),
        count_(model.places.size()),
        gravity_(detail::pack(desc.gravity)),
        substep_rate_(desc.substep_rate),
        colliders_(desc.colliders),
        edges_(device, model.edges, count_, deformable::edges_in_cluster, "edges of cloth"),
        tetrahedra_(device, model.tetrahedra, count_, deformable::tetrahedra_in_cluster, "tetrahedra"),
        fans_(device, model),
        rotations_(deformable::upload(device, std::vector<float4>(model.tetrahedra.size(), {0, 0, 0, 1}), "rotations")),
        vertices_(deformable::upload(device, model.vertices, "vertices")),
        commands_(device.record()) {
    if (!colliders_) no_colliders_.emplace(device, CollidersDesc{.capacity = 1, .mesh_bytes = 256});
    positions = storage(desc.positions, "positions");
    normals = storage(desc.normals, "normals");
    velocities = storage({}, "velocities");
    for (const std::uint32_t vertex : model.pins) {
      pin_at_[vertex] = pins_.size();
      pins_.push_back({model.places[vertex], model.places[vertex]});
    }

    pin_buffer_ = deformable::upload(device, pins_, "pins");
    record_normals();
    device.write(positions, model.places);
    device.write(velocities, model.velocities);
    device.submit(commands_);
  }

  void step(float seconds) {
    detail::require_positive("deformables: the time step", seconds);
    colliders_.require_present();
    if (seconds != recorded_seconds_) record(seconds);
    send_pins();

    const float4 wind = wind_.get();
    const float4 blown = blown_.get();
    // The eddies repeat, so wrapping round keeps their sines accurate.
    const auto carry = [seconds](float way, float speed) { return std::fmod(way + speed * seconds, eddy_period); };
    blown_.set({carry(blown.x, wind.x), carry(blown.y, wind.y), carry(blown.z, wind.z), 0});
    device_.submit(commands_);
  }

  void set_wind(Vec3 velocity, float gusts) {
    detail::require_finite("deformables: the wind", velocity);
    detail::require_not_negative("deformables: the speed of the gusts", gusts * length(velocity));
    wind_.set(detail::pack(velocity, gusts * length(velocity)));
  }

  void move_pin(std::uint32_t vertex, Vec3 position) {
    detail::require_finite("deformables: the pin's position", position);
    const auto found = pin_at_.find(vertex);
    deformable::require(found != pin_at_.end(), "deformables: vertex {} is not pinned", vertex);
    pins_[found->second].end = detail::pack(position);
    pin_uploads_ = 2;
  }

  hal::View<float4> positions, velocities, normals;

private:
  static constexpr float eddy_period = 20 * std::numbers::pi_v<float>;

  hal::View<float4> storage(hal::View<float4> given, std::string_view label) {
    if (!given.bytes) return owned_.emplace_back(detail::owned_buffer<float4>(device_, count_, label)).get();
    if (device_.count(given) < count_)
      fail(ErrorCode::out_of_range, "deformables: {} vertices do not fit a buffer of {} {}", count_,
           device_.count(given), label);
    return given.view(0, count_);
  }

  /// A pin that has moved is sent once more, to say that it has stopped.
  void send_pins() {
    if (pin_uploads_ == 0) return;
    --pin_uploads_;
    device_.write(pin_buffer_, pins_);
    for (deformable::Pin& pin : pins_) pin.start = pin.end;
  }

  void record(float seconds) {
    const float substeps = std::max(std::ceil(seconds * substep_rate_ - 1e-3F), 1.F);
    const float dt = seconds / substeps;
    deformable::require(substeps <= deformable::max_substeps && dt >= 1e-7F,
                        "deformables: a step of {} s takes {} substeps; there may be {}, of at least 1e-7 s", seconds,
                        substeps, deformable::max_substeps);

    const Colliders& colliders = colliders_ ? *colliders_.get() : *no_colliders_;
    recorded_seconds_ = 0;
    commands_.clear();
    if (colliders_) colliders.begin_step(commands_, seconds);
    commands_.dispatch(deformable::start_step, count_, velocities, vertices_, positions, pin_buffer_, gravity_, wind_,
                       blown_, dt, 1 / substeps);
    for (int i = 1; i <= static_cast<int>(substeps); ++i) {
      const auto done = static_cast<float>(i);
      record_elements(dt);
      commands_.dispatch(deformable::end_substep, count_, positions, velocities, vertices_, pin_buffer_,
                         colliders.shapes(), colliders.meshes(), colliders.impulses(), gravity_, dt, done / substeps,
                         done < substeps ? (done + 1) / substeps : 0.F);
      if (colliders_) colliders.advance(commands_, dt);
    }
    record_normals();
    recorded_seconds_ = seconds;
  }

  void record_elements(float dt) {
    edges_.for_each_color([&](std::uint32_t first, std::uint32_t clusters) {
      commands_.dispatch(deformable::solve_edges, clusters, edges_.starts, edges_.data, positions, velocities, first,
                         1 / (dt * dt));
    });
    tetrahedra_.for_each_color([&](std::uint32_t first, std::uint32_t clusters) {
      commands_.dispatch(deformable::solve_tetrahedra, clusters, tetrahedra_.starts, tetrahedra_.data, rotations_,
                         positions, velocities, first, 1 / dt);
    });
  }

  void record_normals() {
    commands_.dispatch(deformable::find_normals, count_, normals, vertices_, positions, fans_.starts, fans_.corners);
  }

  hal::Device device_;
  std::size_t count_;
  float4 gravity_;
  float substep_rate_;
  detail::GivenColliders colliders_;
  std::optional<Colliders> no_colliders_;
  deformable::Elements<deformable::Edge> edges_;
  deformable::Elements<deformable::Tetrahedron> tetrahedra_;
  deformable::Fans fans_;
  deformable::Owned<float4> rotations_;
  deformable::Owned<deformable::Vertex> vertices_;
  std::vector<deformable::Owned<float4>> owned_;
  std::vector<deformable::Pin> pins_;
  std::unordered_map<std::uint32_t, std::size_t> pin_at_;
  deformable::Owned<deformable::Pin> pin_buffer_;
  int pin_uploads_ = 0;
  hal::Value<float4> wind_, blown_;
  hal::Commands commands_;
  float recorded_seconds_ = 0;
};

std::uint64_t DeformablesDesc::vertex_count() const {
  std::uint64_t count = 0;
  for (const Cloth& cloth : cloths) count += cloth.positions.size();
  for (const SoftBody& body : soft_bodies) count += body.positions.size();
  return count;
}

Deformables::Deformables(const hal::Device& device, const DeformablesDesc& desc)
    : impl_(std::make_unique<Impl>(device, desc, deformable::model_of(desc))) {}
Deformables::Deformables(Deformables&&) noexcept = default;
Deformables& Deformables::operator=(Deformables&&) noexcept = default;
Deformables::~Deformables() = default;

void Deformables::step(float seconds) { impl_->step(seconds); }
void Deformables::set_wind(Vec3 velocity, float gusts) { impl_->set_wind(velocity, gusts); }
void Deformables::move_pin(std::uint32_t vertex, Vec3 position) { impl_->move_pin(vertex, position); }
hal::View<float4> Deformables::positions() const { return impl_->positions; }
hal::View<float4> Deformables::velocities() const { return impl_->velocities; }
hal::View<float4> Deformables::normals() const { return impl_->normals; }

}  // namespace gimbal::particles
