#include "hand.hpp"

#include "mirror_access.hpp"
#include "outlines.hpp"

namespace gimbal::sandbox::detail {

bool Hand::update(Controls& controls, const Sight& sight, Mirrors mirrors, bool paused) {
  PointerUse& use = controls.pointer_use;
  if (const std::optional<Ray> ray = std::exchange(use.press, {})) press(*ray, controls, sight, mirrors);

  if (hold_ && hold_->body.world < mirrors.size() && use.dragged) {
    link::Mirror& mirror = *mirrors[hold_->body.world];
    mirror.drag(controls.input().pointer);
    if (paused) place(*hold_, controls.input().pointer, mirror);
  }

  if (!std::exchange(use.released, false)) return false;
  let_go(controls, mirrors);
  return !use.dragged;
}

void Hand::let_go(Controls& controls, Mirrors mirrors) {
  if (hold_)
    for (link::Mirror* mirror : mirrors) mirror->release();
  hold_.reset();
  controls.pointer_use.holds_body = false;
}

void Hand::press(const Ray& ray, Controls& controls, const Sight& sight, Mirrors mirrors) {
  let_go(controls, mirrors);
  std::optional<Hold> nearest;
  for (std::size_t world = 0; world < sight.links.size(); ++world) {
    link::Link& link = *sight.links[world];
    const Quat to_engine = inverse(link::detail::upright_for(link.up()));
    const Ray turned{to_engine * ray.origin, to_engine * ray.direction};
    std::optional<link::Hit> hit = link.ray_cast(turned);
    if (!hit) hit = cast_at_shapes(link, turned);
    if (hit && (!nearest || hit->distance < nearest->distance))
      nearest = {{world, hit->body}, hit->distance, link.pose(hit->body).position - hit->point};
  }

  clicked.reset();
  if (!nearest) return;
  clicked = nearest->body;
  if (nearest->body.world >= mirrors.size() || !mirrors[nearest->body.world]->grab(ray)) return;
  hold_ = nearest;
  last_held = nearest->body;
  controls.pointer_use.holds_body = true;
}

void Hand::place(const Hold& hold, const Ray& ray, link::Mirror& mirror) {
  link::Link& link = mirror.link();
  link.refresh();
  const link::Body* body = link.find(hold.body.id);
  if (!body) return;
  const Vec3 position = inverse(mirror.upright()) * (ray.origin + ray.direction * hold.distance) + hold.offset;
  if (position != link.pose(body->id).position) link.place_body(*body, {position, link.pose(body->id).rotation});
}

}  // namespace gimbal::sandbox::detail
