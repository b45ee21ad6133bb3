#include "inspector.hpp"

#include "link_access.hpp"
#include "watchdog.hpp"

#include <fmt/format.h>

namespace gimbal::sandbox::detail {
namespace {

std::string describe_shape(const link::Shape& shape) {
  constexpr std::array<std::string_view, 10> kinds{"sphere", "box",  "capsule", "cylinder",     "cone",
                                                   "plane",  "hull", "mesh",    "height field", "rope"};
  if (shape.empty()) return "no shape";
  const std::string kind = shape.size() == 1 ? std::string(kinds.at(static_cast<std::size_t>(shape[0].kind)))
                                             : fmt::format("{} parts", shape.size());
  const Bounds bounds = link::detail::bounds_of(shape);
  const Vec3 size = bounds.size();
  return bounds.empty() ? kind : fmt::format("{}, {:.3g} x {:.3g} x {:.3g}", kind, size.x, size.y, size.z);
}

Quantity vector_quantity(std::string label, Vec3 value) { return {std::move(label), {value.x, value.y, value.z}, 3}; }

}  // namespace

void Inspector::select(const std::optional<BodyRef>& body) {
  if (selection_ == body) return;
  selection_ = body;
  is_there_ = false;
  shape_stamp_.reset();
  for (Plot& plot : plots_) plot = {plot.label, plot.component};
}

void Inspector::forget_past() {
  past_.reset();
  shape_stamp_.reset();
  for (Plot& plot : plots_) plot.samples.clear();
}

void Inspector::toggle_plot(const std::string& label, std::size_t component) {
  const auto is_it = [&](const Plot& plot) { return plot.label == label && plot.component == component; };
  if (std::erase_if(plots_, is_it) == 0) plots_.push_back({label, component});
}

void Inspector::update(const Sight& sight, const link::recording::Archive* archive) {
  if (!selection_) return;
  const BodyRef selected = *selection_;
  const link::Body* body = sight.find(selected);
  is_there_ = body != nullptr;
  if (body) {
    link::Link& link = *sight.links[selected.world];
    if (std::exchange(shape_stamp_, body->shape_stamp) != body->shape_stamp)
      reading_.shape = describe_shape(link.shape(*body));
    read(link, *body, reading_);
  }

  sample(sight.step, reading());
  fill_plots(selected, sight.step, archive);
}

void Inspector::read(link::Link& link, const link::Body& body, Reading& out) {
  constexpr std::array<std::string_view, 5> motions{"fixed", "kinematic", "dynamic", "deforming", "trigger"};
  const auto* recorded = dynamic_cast<const link::recording::ReplayLink*>(&link);
  out.detailed = !recorded || recorded->has_details();
  out.name = link.body_name(body);
  out.motion = motions.at(static_cast<std::size_t>(body.motion));

  const auto& [position, q] = link.pose(body.id);
  const std::array<double, 3> place = link.to_world(position);
  const link::Dynamics dynamics = link.dynamics(body);
  std::vector<Quantity>& all = out.quantities;
  all = {{"position", {place[0], place[1], place[2]}, 3},
         {"rotation", {q.x, q.y, q.z, q.w}, 4},
         vector_quantity("velocity", dynamics.velocity),
         vector_quantity("spin", dynamics.angular_velocity),
         {"speed", {length(dynamics.velocity)}}};
  if (dynamics.inverse_mass > 0) {
    const auto moment = [&, rotation = q](Vec3 unit) {
      const Vec3 axis = rotation * unit;
      const auto& rows = dynamics.inverse_inertia;
      return 1 / dot(axis, {dot(rows[0], axis), dot(rows[1], axis), dot(rows[2], axis)});
    };
    all.push_back({"mass", {1 / dynamics.inverse_mass}});
    all.push_back(vector_quantity("inertia", {moment({1, 0, 0}), moment({0, 1, 0}), moment({0, 0, 1})}));
    all.push_back({"energy", {kinetic_energy(dynamics)}});
  }

  const link::BodyActivity activity = link.body_activity(body);
  all.push_back({"asleep", {activity.asleep ? 1.0 : 0.0}});
  if (activity.island >= 0) all.push_back({"island", {static_cast<double>(activity.island)}});
  read_contacts(link, body, out);

  out.first_field = all.size();
  fields_.clear();
  link.body_fields(body, fields_);
  for (link::BodyField& field : fields_) all.push_back({std::move(field.name), {field.value}});
}

void Inspector::read_contacts(const link::Link& link, const link::Body& body, Reading& out) {
  out.touches.clear();
  if (!out.detailed) return;
  contacts_.clear();
  link.list_contacts(contacts_);

  Touch all;
  for (const link::ContactPoint& contact : contacts_) {
    const bool is_first = contact.first == body.native;
    const link::Body* other = is_first                        ? link.find(contact.second)
                              : contact.second == body.native ? link.find(contact.first)
                                                              : nullptr;
    if (!other) continue;

    auto touch = std::ranges::lower_bound(out.touches, other->id, {}, &Touch::other);
    if (touch == out.touches.end() || touch->other != other->id)
      touch = out.touches.insert(touch, {other->id, link.body_name(*other)});
    for (Touch* sum : {&*touch, &all}) {
      sum->depth = sum->points++ == 0 ? contact.depth : std::max(sum->depth, contact.depth);
      sum->force += is_first ? contact.force : -contact.force;
    }
  }

  out.quantities.push_back({"contacts", {static_cast<double>(all.points)}});
  out.quantities.push_back({"depth", {all.depth}});
  out.quantities.push_back(vector_quantity("force", all.force));
}

void Inspector::sample(std::uint64_t step, const Reading* reading) {
  for (Plot& plot : plots_) {
    float& value = plot.samples.try_emplace(step, NAN).first->second;
    if (!reading) continue;
    const auto found = std::ranges::find(reading->quantities, plot.label, &Quantity::label);
    if (found != reading->quantities.end()) value = static_cast<float>(found->values.at(plot.component));
  }
}

void Inspector::fill_plots(const BodyRef& body, std::uint64_t last_step, const link::recording::Archive* archive) {
  const std::uint64_t first_step = last_step - std::min(last_step, Plot::steps - 1);
  for (std::uint64_t step = first_step; archive && step < last_step; ++step) {
    if (std::ranges::all_of(plots_, [=](const Plot& plot) { return plot.samples.contains(step); })) continue;
    const std::size_t moment = archive->find_step(step);
    if (moment == archive->moment_count() || archive->moment(moment).step != step) continue;

    link::recording::WorldReplay& past = past_ ? *past_ : past_.emplace(*archive);
    past.seek(moment);
    const link::Body* then = body.world < past.links().size() ? past.links()[body.world]->find(body.id) : nullptr;
    if (then) read(*past.links()[body.world], *then, past_reading_);
    sample(step, then ? &past_reading_ : nullptr);
  }

  for (Plot& plot : plots_) {
    std::erase_if(plot.samples,
                  [=](const auto& sample) { return sample.first < first_step || sample.first > last_step; });
    plot.points.clear();
    for (const auto& [step, value] : plot.samples)
      if (std::isfinite(value)) plot.points.push_back(value);
  }
}

}  // namespace gimbal::sandbox::detail
