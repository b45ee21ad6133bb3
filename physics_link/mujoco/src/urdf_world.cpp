// What a URDF file leaves out: how its base is held, a floor, motors, and a pose to start from.
#include <numbers>

#include "urdf.hpp"

namespace gimbal::link::urdf {
namespace {

using mujoco_shapes::row_of;

// A servo gives all its effort when it is this far from its aim.
constexpr mjtNum full_effort_radians = 0.4;
constexpr mjtNum full_effort_metres = 0.02;

mjsBody* first_child(const mjsBody* body) {
  mjsElement* child = mjs_firstChild(body, mjOBJ_BODY, 0);
  return child ? mjs_asBody(child) : nullptr;
}

/// The joints that hang on a body, or on what is welded to it.
int limbs_of(const mjsBody* body) {
  int limbs = 0;
  for (mjsElement* child = mjs_firstChild(body, mjOBJ_BODY, 0); child; child = mjs_nextChild(body, child, 0))
    limbs += mjs_firstChild(mjs_asBody(child), mjOBJ_JOINT, 0) ? 1 : limbs_of(mjs_asBody(child));
  return limbs;
}

bool has_one_axis(int joint_type) { return joint_type == mjJNT_HINGE || joint_type == mjJNT_SLIDE; }

/// Returns whether the robot is free to move about.
bool hold_base(mjSpec& spec, UrdfOptions::Base base) {
  const std::vector<mjsJoint*> joints = elements_of(spec, mjOBJ_JOINT, mjs_asJoint);
  if (std::ranges::count(joints, mjJNT_FREE, &mjsJoint::type) != 0) return true;

  // MuJoCo takes a link named "world" for its own world body.
  mjsBody* root = first_child(mjs_findBody(&spec, "world"));
  if (!root || mjs_firstChild(root, mjOBJ_JOINT, 0)) return false;
  const bool free = base == UrdfOptions::Base::automatic ? limbs_of(root) != 1 : base == UrdfOptions::Base::free;
  if (free) mjs_addFreeJoint(root);
  return free;
}

void add_servo(mjSpec& spec, const mjsJoint& joint) {
  const char* name = mjs_getString(mjs_getName(joint.element));
  mjsActuator& servo = *mjs_addActuator(&spec, nullptr);
  mjs_setName(servo.element, name);
  mjs_setString(servo.target, name);
  servo.trntype = mjTRN_JOINT;
  servo.biastype = mjBIAS_AFFINE;

  const bool bounded = joint.limited != mjLIMITED_FALSE && joint.range[0] < joint.range[1];
  const mjtNum reach = joint.type == mjJNT_HINGE ? std::numbers::pi : 1;
  servo.ctrlrange[0] = bounded ? joint.range[0] : -reach;
  servo.ctrlrange[1] = bounded ? joint.range[1] : reach;
  servo.ctrllimited = mjLIMITED_TRUE;
}

/// The damping is the joint's own, which MuJoCo integrates stably even when the servo is at the end of its effort.
void tune_servo(mjModel& model, int servo) {
  const int joint = *row_of(model.actuator_trnid, servo, 2);
  const int dof = model.jnt_dofadr[joint];
  const mjtNum weight = 9.81 * model.body_subtreemass[model.body_rootid[model.jnt_bodyid[joint]]];
  const bool slides = model.jnt_type[joint] == mjJNT_SLIDE;

  // Files often give no effort, or a huge one that stands for no limit.
  const mjtNum stated = row_of(model.jnt_actfrcrange, joint, 2)[1];
  const mjtNum effort = stated > 0 ? std::min(stated, 2 * weight) : weight / (slides ? 1 : 3);
  const mjtNum stiffness = effort / (slides ? full_effort_metres : full_effort_radians);

  *row_of(model.actuator_gainprm, servo, mjNGAIN) = stiffness;
  row_of(model.actuator_biasprm, servo, mjNBIAS)[1] = -stiffness;
  model.dof_damping[dof] =
      std::max({model.dof_damping[dof], 0.02 * stiffness, 1.4 * std::sqrt(stiffness * model.dof_M0[dof])});
  model.key_ctrl[servo] = model.key_qpos[model.jnt_qposadr[joint]];
}

/// A joint that cannot be at 0 starts in the middle of its range. In a free robot that is a knee, and the hip above it
/// turns back by half as much, which keeps the foot below the hip.
void start_within_range(mjModel& model, int joint) {
  const mjtNum* range = row_of(model.jnt_range, joint, 2);
  if (!has_one_axis(model.jnt_type[joint]) || !model.jnt_limited[joint] || (range[0] <= 0 && range[1] >= 0)) return;
  const mjtNum middle = (range[0] + range[1]) / 2;
  model.key_qpos[model.jnt_qposadr[joint]] = middle;

  const int hip = model.body_jntadr[model.body_weldid[model.body_parentid[model.jnt_bodyid[joint]]]];
  if (model.jnt_type[0] != mjJNT_FREE || hip < 0 || model.jnt_type[hip] != mjJNT_HINGE) return;
  mjtNum& angle = model.key_qpos[model.jnt_qposadr[hip]];
  if (angle != 0) return;
  angle = -middle / 2 * mju_dot3(row_of(model.jnt_axis, joint, 3), row_of(model.jnt_axis, hip, 3));
  if (model.jnt_limited[hip])
    angle = mju_clip(angle, row_of(model.jnt_range, hip, 2)[0], row_of(model.jnt_range, hip, 2)[1]);
}

/// The height of the lowest point of a geom.
mjtNum lowest_of(const mjModel& model, const mjData& data, int geom) {
  const Vec3 up = mujoco_shapes::vector_at(row_of(data.geom_xmat, geom, 9), 2);
  const Vec3 size = mujoco_shapes::vector_at(model.geom_size, geom);
  float below = std::abs(up.x) * size.x + std::abs(up.y) * size.y + std::abs(up.z) * size.z;

  const int type = model.geom_type[geom];
  if (type == mjGEOM_SPHERE || type == mjGEOM_CAPSULE) below = size.x + std::abs(up.z) * size.y;
  if (type == mjGEOM_CYLINDER) below = size.x * std::hypot(up.x, up.y) + std::abs(up.z) * size.y;
  if (type == mjGEOM_MESH) {
    below = 0;
    for (const Vec3 point : mujoco_shapes::geometry_of(model, geom, false).positions)
      below = std::max(below, -dot(up, point));
  }
  return row_of(data.geom_xpos, geom, 3)[2] - below;
}

/// Lifts a free robot onto the floor, or lowers the floor below a fixed one.
void stand_on_floor(mjModel& model) {
  const MujocoData data(mj_makeData(&model), mj_deleteData);
  mj_resetDataKeyframe(&model, data.get(), 0);
  mj_kinematics(&model, data.get());

  mjtNum lowest = INFINITY;
  int floor = 0;
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (model.geom_type[geom] == mjGEOM_PLANE)
      floor = geom;
    else if (model.geom_contype[geom] != 0)
      lowest = std::min(lowest, lowest_of(model, *data, geom));
  }
  if (!std::isfinite(lowest)) return;

  if (model.njnt > 0 && model.jnt_type[0] == mjJNT_FREE) {
    model.key_qpos[2] += 0.002 - lowest;
  } else {
    row_of(model.geom_pos, floor, 3)[2] = std::min<mjtNum>(lowest, 0);
    model.geom_sameframe[floor] = mjSAMEFRAME_NONE;
  }
}

}  // namespace

void complete(mjSpec& spec, const UrdfOptions& options) {
  // Files that were made for other engines often have links with no mass, or inertias that no body can have.
  spec.compiler.balanceinertia = true;
  spec.compiler.boundmass = std::max(spec.compiler.boundmass, 1e-4);
  spec.compiler.boundinertia = std::max(spec.compiler.boundinertia, 1e-8);

  if (!options.self_collision)
    for (mjsGeom* geom : elements_of(spec, mjOBJ_GEOM, mjs_asGeom)) geom->conaffinity = 0;

  // An arm's controller holds up its weight.
  if (!hold_base(spec, options.base) && options.servos)
    for (mjsBody* body : elements_of(spec, mjOBJ_BODY, mjs_asBody)) body->gravcomp = 1;

  if (options.servos)
    for (const mjsJoint* joint : elements_of(spec, mjOBJ_JOINT, mjs_asJoint))
      if (has_one_axis(joint->type)) add_servo(spec, *joint);

  if (options.floor) {
    mjsGeom& floor = *mjs_addGeom(mjs_findBody(&spec, "world"), nullptr);
    floor.type = mjGEOM_PLANE;
    floor.size[2] = 1;
    if (!mjs_findElement(&spec, mjOBJ_GEOM, "floor")) mjs_setName(floor.element, "floor");
  }
  mjs_addKey(&spec);
}

void tune(mjModel& model, const UrdfOptions& options) {
  for (int joint = 0; joint < model.njnt; ++joint) start_within_range(model, joint);
  for (int servo = 0; servo < model.nu; ++servo) tune_servo(model, servo);
  if (options.floor) stand_on_floor(model);
}

}  // namespace gimbal::link::urdf
