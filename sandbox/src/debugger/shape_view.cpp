#include "shape_view.hpp"

#include "link_access.hpp"

#include <map>
#include <numeric>

namespace gimbal::sandbox::detail {

bool ShapeView::is_wanted(const ViewState& view) {
  return view.shapes == ShapeStyle::solid || view.shapes == ShapeStyle::hidden_line || view.color_by != ColorBy::none;
}

ShapeView::ShapeView(const Sight& sight, const ViewState& view)
    : version_(sight.version), style_(view.shapes), color_by_(view.color_by) {
  for (link::Link* link : sight.links) mirrors_.emplace_back(*link, scene);
}

bool ShapeView::suits(const Sight& sight, const ViewState& view) const {
  return version_ == sight.version && style_ == view.shapes && color_by_ == view.color_by;
}

void ShapeView::show(const render::Scene& original) {
  scene.sun = original.sun;
  scene.sky = original.sky;
  scene.exposure = original.exposure;
  scene.particles = original.particles;
  scene.passes = original.passes;
  scene.debug = original.debug;

  for (link::Mirror& mirror : mirrors_) {
    mirror.show();
    if (color_by_ != ColorBy::none || style_ == ShapeStyle::hidden_line) paint(mirror);
  }
}

void ShapeView::paint(link::Mirror& mirror) {
  link::Link& link = mirror.link();
  if (color_by_ == ColorBy::island) find_islands(link);

  pieces_.clear();
  link::detail::MirrorAccess::list_pieces(mirror, pieces_);
  for (const link::detail::BodyPiece& piece : pieces_) {
    const link::Body& body = *link.find(piece.body);
    if (body.motion == link::Motion::fixed || body.motion == link::Motion::trigger) continue;
    render::Instance instance = scene.get(piece.instance);
    instance.color = color_of(link, body);
    scene.set(piece.instance, instance);
  }
}

Color ShapeView::color_of(link::Link& link, const link::Body& body) {
  if (color_by_ == ColorBy::sleep) return rgb(link.body_activity(body).asleep ? 0x5b6f91 : 0xff9a2e);
  if (color_by_ == ColorBy::none) return rgb(0xf4f4f2);
  if (color_by_ == ColorBy::speed) {
    const float sizes_a_second =
        length(link.dynamics(body).velocity) / link::detail::LinkAccess::typical_body(link).size;
    return link::gradient(std::log2(1 + sizes_a_second) / 4);
  }

  // The golden ratio keeps the hues of neighbouring numbers apart.
  const link::BodyId first = link.bodies()[island_of(static_cast<std::size_t>(&body - link.bodies().data()))].id;
  const float hue = static_cast<float>(static_cast<std::uint64_t>(first) % 4096) * 0.618034F;
  const auto channel = [hue](float phase) {
    return std::pow(0.55F + 0.42F * std::cos(6.2831853F * (hue + phase)), 2.2F);
  };
  return {channel(0), channel(1.F / 3), channel(2.F / 3)};
}

std::size_t ShapeView::island_of(std::size_t index) {
  while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
  return index;
}

/// An island is named by its first body, which changes less often than the engine's number for it. Where the engine
/// gives no numbers, dynamic bodies that touch are in one.
void ShapeView::find_islands(const link::Link& link) {
  const std::span<const link::Body> bodies = link.bodies();
  parents_.resize(bodies.size());
  std::iota(parents_.begin(), parents_.end(), std::size_t{0});

  std::map<std::int32_t, std::size_t> firsts;
  for (std::size_t i = 0; i < bodies.size(); ++i)
    if (const std::int32_t island = link.body_activity(bodies[i]).island; island >= 0)
      parents_[i] = firsts.try_emplace(island, i).first->second;
  if (!firsts.empty()) return;

  contacts_.clear();
  link.list_contacts(contacts_);
  for (const link::ContactPoint& contact : contacts_) {
    const link::Body *first = link.find(contact.first), *second = link.find(contact.second);
    if (!first || !second || first->motion != link::Motion::dynamic || second->motion != link::Motion::dynamic)
      continue;
    const std::size_t one = island_of(static_cast<std::size_t>(first - bodies.data()));
    const std::size_t other = island_of(static_cast<std::size_t>(second - bodies.data()));
    parents_[std::max(one, other)] = std::min(one, other);
  }
}

}  // namespace gimbal::sandbox::detail
