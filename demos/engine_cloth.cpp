#include "bullet_world.hpp"
#include "props.hpp"

#include <BulletSoftBody/btSoftBodyHelpers.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <BulletSoftBody/btSoftRigidDynamicsWorld.h>

namespace gimbal::demos {
namespace {

using SoftWorld = OwningWorld<btSoftRigidDynamicsWorld, btSoftBodyRigidBodyCollisionConfiguration>;

/// A rectangle from `corner`, along `across` and `down`.
btSoftBody& add_sheet(SoftWorld& world, Vec3 corner, Vec3 across, Vec3 down, int columns, int rows) {
  btSoftBody* sheet = btSoftBodyHelpers::CreatePatch(world.getWorldInfo(), to_bullet(corner),
                                                     to_bullet(corner + across), to_bullet(corner + down),
                                                     to_bullet(corner + across + down), columns, rows, 0, true);
  world.make<std::unique_ptr<btSoftBody>>(sheet);
  sheet->setTotalMass(1);
  sheet->getCollisionShape()->setMargin(0.06F);
  sheet->m_cfg.piterations = 12;
  sheet->m_cfg.kDF = 0.9F;
  sheet->m_cfg.kDP = 0.005F;
  sheet->setActivationState(DISABLE_DEACTIVATION);
  world.addSoftBody(sheet);
  return *sheet;
}

/// Pushes each node along its normal, by how fast the air meets it.
void blow(btSoftBody& sheet, float wind, float time, float seconds) {
  for (int i = 0; i < sheet.m_nodes.size(); ++i) {
    btSoftBody::Node& node = sheet.m_nodes[i];
    const float gust = std::sin(2.2F * node.m_x.x() + 0.8F * node.m_x.y() - 7 * time);
    const btVector3 air = btVector3(1, 0.1F, 0.3F * gust) * wind - node.m_v;
    if (node.m_im > 0) node.m_v += (node.m_n * (14 * node.m_n.dot(air)) + air * 3.2F) * seconds;
  }
}

double mean_stretch(const btSoftBody& sheet) {
  double sum = 0;
  for (int i = 0; i < sheet.m_links.size(); ++i)
    sum += sheet.m_links[i].m_n[0]->m_x.distance(sheet.m_links[i].m_n[1]->m_x) / sheet.m_links[i].m_rl - 1;
  return sum / sheet.m_links.size();
}

void engine_cloth(sandbox::Stage& stage) {
  const int detail = stage.slider("detail", 36, 8, 80);
  auto& world = stage.keep<SoftWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 2}));
  world.getWorldInfo().m_gravity = world.getGravity();
  world.getWorldInfo().m_sparsesdf.setDefaultVoxelsz(0.1F);
  world.add_floor();

  // A cloth falls over a ball on a pedestal.
  mirror.set_look(&world.add(world.make<btCylinderShape>(btVector3(0.45F, 0.5F, 0.45F)), 0, {{0, 0.5F, 1}}),
                  {.color = slate});
  mirror.set_look(&world.add_ball(0.9F, 0, {0, 1.75F, 1}), steel(stage));
  btSoftBody& cloth = add_sheet(world, {-0.6F, 3.3F, -1.5F}, {3.1F, 0, 1.9F}, {-1.9F, 0, 3.1F}, detail, detail);
  mirror.set_look(&cloth, {.color = rgb(0xd93f2b)});

  auto& wind = stage.keep<float>(7.F);
  stage.tune("wind", wind, 0, 14);
  for (int i = 0; i < 3; ++i) {
    const Vec3 top{3.3F * i - 5.6F, 4.9F, -2.5F};
    mirror.set_look(&world.add(world.make<btCapsuleShape>(0.05F, top.y + 0.2F), 0, {{top.x - 0.05F, top.y / 2, top.z}}),
                    {.color = slate});
    const int columns = detail / 2 + 2;
    btSoftBody& flag = add_sheet(world, top, {2.4F, 0, 0.1F}, {0, -1.5F, 0}, columns, detail / 3 + 1);
    for (int node = 0; node < flag.m_nodes.size(); node += columns) flag.setMass(node, 0);
    mirror.set_look(&flag, {.color = link::palette(i + 1)});
    stage.on_step(
        [&stage, &flag, &wind](float seconds) { blow(flag, wind, static_cast<float>(stage.time()), seconds); });
  }

  stage.report("stretch", [&cloth] { return mean_stretch(cloth); });
  stage.hint("Drag the cloth off the ball.");
  stage.camera().look_at({2.4F, 3.2F, 8.4F}, {-0.6F, 2.5F, 0});
}

const sandbox::Demo engine_cloth_entry{"engine-cloth", "Bullet's own cloth: flags in the wind, and a sheet over a ball",
                                       engine_cloth, "Fluids and cloth"};

}  // namespace
}  // namespace gimbal::demos
