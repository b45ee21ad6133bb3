#include "mujoco_debug.hpp"

namespace gimbal::link::mujoco_debug {

using mujoco_shapes::pose_at;
using mujoco_shapes::row_of;
using mujoco_shapes::vector_at;

void draw_joints(const mjModel& model, const mjData& data, DebugLines& out) {
  for (int joint = 0; joint < model.njnt; ++joint) {
    if (model.jnt_type[joint] == mjJNT_FREE) continue;
    const int body = model.jnt_bodyid[joint];
    const int parent = model.body_parentid[body];
    const Pose anchor{vector_at(data.xanchor, joint), turn_y_to(vector_at(data.xaxis, joint))};
    out.joint(parent != 0 ? vector_at(data.xipos, parent) : anchor.position, anchor, vector_at(data.xipos, body),
              anchor);
  }
}

void draw_limits(const mjModel& model, const mjData& data, DebugLines& out) {
  for (int joint = 0; joint < model.njnt; ++joint) {
    if (!model.jnt_limited[joint]) continue;
    const Vec3 anchor = vector_at(data.xanchor, joint);
    const Vec3 axis = vector_at(data.xaxis, joint);
    const auto lower = static_cast<float>(row_of(model.jnt_range, joint, 2)[0]);
    const auto upper = static_cast<float>(row_of(model.jnt_range, joint, 2)[1]);
    const auto now = static_cast<float>(data.qpos[model.jnt_qposadr[joint]]);

    // A slide's anchor stays where the joint starts.
    const auto rest = static_cast<float>(model.qpos0[model.jnt_qposadr[joint]]);
    if (model.jnt_type[joint] == mjJNT_SLIDE) out.slide_limit(anchor - axis * rest, axis, lower, upper);
    if (model.jnt_type[joint] != mjJNT_HINGE) continue;

    // The needle points at the body.
    Vec3 needle = cross(axis, cross(vector_at(data.xipos, model.jnt_bodyid[joint]) - anchor, axis));
    if (length(needle) < 1e-3F * out.scale) needle = turn_y_to(axis) * Vec3{1, 0, 0};
    out.angle_limit(anchor, axis, axis_angle(axis, -now) * needle, lower, upper, now);
  }
}

void draw_bounds(const mjModel& model, const mjData& data, DebugLines& out) {
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (model.geom_type[geom] == mjGEOM_PLANE) continue;
    const mjtNum* box = row_of(model.geom_aabb, geom, 6);
    const Pose pose =
        pose_at(data.xpos, data.xquat, model.geom_bodyid[geom]) * pose_at(model.geom_pos, model.geom_quat, geom);
    out.box({vector_at(box) - vector_at(box, 1), vector_at(box) + vector_at(box, 1)}, pose);
  }
}

void draw_tendons(const mjModel& model, const mjData& data, DebugLines& out) {
  constexpr int pulley = -2;
  for (int tendon = 0; tendon < model.ntendon; ++tendon) {
    const int first = data.ten_wrapadr[tendon];
    for (int point = first; point + 1 < first + data.ten_wrapnum[tendon]; ++point)
      if (data.wrap_obj[point] != pulley && data.wrap_obj[point + 1] != pulley)
        out.lines.push_back({vector_at(data.wrap_xpos, point), vector_at(data.wrap_xpos, point + 1)});
  }
}

void draw_sites(const mjModel& model, const mjData& data, DebugLines& out) {
  for (int site = 0; site < model.nsite; ++site) {
    out.points.push_back(vector_at(data.site_xpos, site));
    out.labels.push_back({out.points.back(), mujoco_shapes::name_of(model, mjOBJ_SITE, site)});
  }
}

}  // namespace gimbal::link::mujoco_debug
