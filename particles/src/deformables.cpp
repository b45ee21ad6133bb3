#include <gimbal/particles/deformables.hpp>
#include <gimbal/support/fail.hpp>

#include <numbers>
#include <optional>
#include <unordered_map>

#include "deformable_contacts.hpp"
#include "deformable_mesh.hpp"
#include "stepper.hpp"

namespace gimbal::particles {

namespace deformable {
namespace {

constexpr float max_substeps = 10'000;
/// The edges of two squares, and the tetrahedra of one cell. Larger clusters take fewer colours but fewer items.
constexpr std::uint32_t edges_in_cluster = 6;
constexpr std::uint32_t tetrahedra_in_cluster = 5;

template <class T> using Owned = hal::Owned<hal::Buffer<T>>;

using detail::upload;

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

class Deformables::Impl final : public Solver {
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
        rotations_(detail::upload(device, std::vector<float4>(model.tetrahedra.size(), {0, 0, 0, 1}), "rotations")),
        vertices_(detail::upload(device, model.vertices, "vertices")),
        faces_(detail::upload(device, model.faces, "triangles")),
        last_places_(detail::upload(device, model.places, "last positions")),
        sums_(detail::owned_buffer<int4>(device, count_, "pushes")),
        fault_(detail::owned_buffer<std::uint32_t>(device, 1, "fault")),
        late_fault_(device, fault_),
        alone_(device, desc.colliders, *this) {
    if (desc.self_collision) self_contacts_.emplace(device, model);
    if (!colliders_) no_colliders_.emplace(device, CollidersDesc{.capacity = 1, .mesh_bytes = 256});
    positions = storage(desc.positions, "positions");
    normals = storage(desc.normals, "normals");
    velocities = storage({}, "velocities");
    for (const std::uint32_t vertex : model.pins) {
      pin_at_[vertex] = pins_.size();
      pins_.push_back({model.places[vertex], model.places[vertex]});
    }

    pin_buffer_ = detail::upload(device, pins_, "pins");
    device.write(positions, model.places);
    device.write(velocities, model.velocities);
    hal::Commands commands = device.record();
    record_normals(commands);
    device.submit(commands);

    skin_ = {.positions = positions, .velocities = velocities, .triangles = model.triangles, .friction = 0};
    for (std::size_t i = 0; i < count_; ++i) {
      skin_.rest.push_back(detail::unpack(model.places[i]));
      skin_.friction = std::max(skin_.friction, model.vertices[i].friction);
    }
  }

  void step(float seconds) { alone_.step(seconds); }

  void check() {
    late_fault_.ask();
    report(late_fault_.take());
  }

  std::uint32_t substeps(float seconds) const override {
    detail::require_positive("deformables: the time step", seconds);
    const float count = std::max(std::ceil(seconds * substep_rate_ - 1e-3F), 1.F);
    deformable::require(count <= deformable::max_substeps && seconds / count >= 1e-7F,
                        "deformables: a step of {} s takes {} substeps; there may be {}, of at least 1e-7 s", seconds,
                        count, deformable::max_substeps);
    return static_cast<std::uint32_t>(count);
  }

  std::optional<Skin> skin() const override { return skin_; }
  bool uses(const Colliders& colliders) const override { return colliders_.address() == &colliders; }

  void after_step() override {
    if (!late_fault_.asked()) late_fault_.ask();
  }

  std::uint64_t before_step(float seconds) override {
    if (late_fault_.arrived()) report(late_fault_.take());
    send_pins();

    const float4 wind = wind_.get();
    const float4 blown = blown_.get();
    // The eddies repeat, so wrapping round keeps their sines accurate.
    const auto carry = [seconds](float way, float speed) { return std::fmod(way + speed * seconds, eddy_period); };
    blown_.set({carry(blown.x, wind.x), carry(blown.y, wind.y), carry(blown.z, wind.z), 0});
    return 0;
  }

  void record(hal::Commands& commands, const Substep& substep) override {
    const Colliders& colliders = colliders_ ? *colliders_.get() : *no_colliders_;
    const float dt = substep.seconds;
    const auto share = [&](std::uint32_t done) { return static_cast<float>(done) / static_cast<float>(substep.count); };
    // Alone, a substep starts the next one too. In a group, the others need velocities in between.
    const bool shown = substep.own_shape != Substep::no_shape;
    const bool last = substep.index + 1 == substep.count;

    if (substep.index == 0)
      commands.dispatch(deformable::check_vertices, count_, positions, velocities, last_places_, fault_);
    if (substep.index == 0 || shown)
      commands.dispatch(deformable::start_moves, count_, velocities, vertices_, positions, pin_buffer_, gravity_, wind_,
                        blown_, dt, share(substep.index + 1));
    record_elements(commands, dt);

    const hal::View<std::int32_t> sums = sums_.view().as<std::int32_t>();
    if (colliders_)
      commands.dispatch(deformable::touch_triangles, skin_.triangles.size() / 3, sums, colliders.impulses(), faces_,
                        positions, velocities, vertices_, colliders.shapes(), colliders.meshes(), dt);
    if (self_contacts_) self_contacts_->record(commands, substep, positions, velocities, sums);
    commands.dispatch(deformable::end_substep, count_, positions, velocities, sums_, vertices_, pin_buffer_,
                      colliders.shapes(), colliders.meshes(), colliders.impulses(), gravity_, dt,
                      share(substep.index + 1), last || shown ? 0.F : share(substep.index + 2), substep.own_shape);
    if (last) record_normals(commands);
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

  void report(std::uint32_t fault) {
    if (fault == 0) return;
    device_.write(fault_, std::array{0U});
    fail(ErrorCode::not_finite, "deformables: the position or velocity of vertex {} was not finite, so it was stopped",
         fault - 1);
  }

  void record_elements(hal::Commands& commands, float dt) const {
    edges_.for_each_color([&](std::uint32_t first, std::uint32_t clusters) {
      commands.dispatch(deformable::solve_edges, clusters, edges_.starts, edges_.data, positions, velocities, first,
                        1 / (dt * dt));
    });
    tetrahedra_.for_each_color([&](std::uint32_t first, std::uint32_t clusters) {
      commands.dispatch(deformable::solve_tetrahedra, clusters, tetrahedra_.starts, tetrahedra_.data, rotations_,
                        positions, velocities, first, 1 / dt);
    });
  }

  void record_normals(hal::Commands& commands) const {
    commands.dispatch(deformable::find_normals, count_, normals, vertices_, positions, fans_.starts, fans_.corners);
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
  deformable::Owned<uint4> faces_;
  deformable::Owned<float4> last_places_;
  deformable::Owned<int4> sums_;
  deformable::Owned<std::uint32_t> fault_;
  detail::LateWord late_fault_;
  detail::Stepper alone_;
  std::optional<deformable::SelfContacts> self_contacts_;
  Skin skin_;
  std::vector<deformable::Owned<float4>> owned_;
  std::vector<deformable::Pin> pins_;
  std::unordered_map<std::uint32_t, std::size_t> pin_at_;
  deformable::Owned<deformable::Pin> pin_buffer_;
  int pin_uploads_ = 0;
  hal::Value<float4> wind_, blown_;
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
void Deformables::check() { impl_->check(); }
Solver& Deformables::solver() { return *impl_; }
void Deformables::set_wind(Vec3 velocity, float gusts) { impl_->set_wind(velocity, gusts); }
void Deformables::move_pin(std::uint32_t vertex, Vec3 position) { impl_->move_pin(vertex, position); }
hal::View<float4> Deformables::positions() const { return impl_->positions; }
hal::View<float4> Deformables::velocities() const { return impl_->velocities; }
hal::View<float4> Deformables::normals() const { return impl_->normals; }

}  // namespace gimbal::particles
