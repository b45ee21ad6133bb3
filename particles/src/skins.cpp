#include "skins.hpp"

#include "deformable_mesh.hpp"
#include "skins.kernel.hpp"

namespace gimbal::particles::detail {
namespace {

SkinRoom room_for(const hal::Device& device, const Skin& skin) {
  deformable::check_mesh("a solver's skin", skin.rest, skin.triangles, 3);
  require_not_negative("a solver's skin: the friction", skin.friction);
  for (const hal::View<float4>& view : {skin.positions, skin.velocities})
    if (!view.bytes || device.count(view) < skin.rest.size())
      fail(ErrorCode::out_of_range, "a solver's skin: its positions and velocities must hold its {} vertices",
           skin.rest.size());
  return {.vertex_count = skin.rest.size(), .triangle_count = skin.triangles.size() / 3, .friction = skin.friction};
}

/// What stays the same: the tree's shape, the triangles, and the area that each vertex stands for.
std::vector<float4> first_contents(const Skin& skin, const SkinRoom& room) {
  std::vector<float4> elements(room.elements());
  elements[0] = room.tree().header();

  const std::vector<std::uint32_t> corners = triangles_in_leaf_order(skin.rest, skin.triangles);
  for (std::size_t i = 0; i < room.triangle_count; ++i) {
    const std::size_t a = corners[3 * i];
    const std::size_t b = corners[3 * i + 1];
    const std::size_t c = corners[3 * i + 2];
    elements[room.triangles() - room.root + i] = {static_cast<float>(a), static_cast<float>(b), static_cast<float>(c)};
    const float area = length(cross(skin.rest[b] - skin.rest[a], skin.rest[c] - skin.rest[a])) / 2;
    for (const std::size_t vertex : {a, b, c}) elements[room.vertices() - room.root + 2 * vertex + 1].w += area / 3;
  }
  return elements;
}

}  // namespace

Skins::Skins(const hal::Device& device, Colliders& colliders, std::vector<Skin> skins)
    : colliders_(&colliders), skins_(std::move(skins)) {
  for (const Skin& skin : skins_) rooms_.push_back(room_for(device, skin));
  colliders.set_skins(rooms_);
}

void Skins::upload(const hal::Device& device) const {
  Colliders& colliders = *colliders_.get();
  colliders.send_skins();
  hal::Commands commands = device.record();
  commands.fill(colliders.impulses());
  for (std::size_t i = 0; i < skins_.size(); ++i) {
    device.write(colliders.meshes().view(rooms_[i].root), first_contents(skins_[i], rooms_[i]));
    show(commands, i);
  }
  device.submit(commands);
}

Skins::~Skins() {  // NOLINT(bugprone-exception-escape): taking skins away needs no room, and no device.
  if (colliders_.address()) colliders_->set_skins({});
}

void Skins::show(hal::Commands& commands, std::size_t index) const {
  const SkinRoom& room = rooms_[index];
  commands.dispatch(
      kernels::show_skin, std::max(room.vertex_count, room.triangle_count), colliders_->meshes(),
      skins_[index].positions, skins_[index].velocities, uint4{room.root + 1, room.triangles(), room.vertices(), 0},
      uint2{static_cast<std::uint32_t>(room.triangle_count), static_cast<std::uint32_t>(room.vertex_count)});
  colliders_->fit(commands, room);
}

void Skins::take_impulses(hal::Commands& commands, std::size_t index) const {
  commands.dispatch(kernels::take_skin_impulses, rooms_[index].vertex_count, skins_[index].velocities,
                    colliders_->impulses(), skins_[index].positions, rooms_[index].sums);
}

}  // namespace gimbal::particles::detail
