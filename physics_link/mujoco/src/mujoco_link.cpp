#include <gimbal/support/fail.hpp>

#include "mujoco_debug.hpp"

namespace gimbal::link {
namespace {

using namespace mujoco_shapes;

constexpr int placing_state = mjSTATE_QPOS | mjSTATE_MOCAP_POS | mjSTATE_MOCAP_QUAT;

bool collides(const mjModel& model, int geom) { return (model.geom_contype[geom] | model.geom_conaffinity[geom]) != 0; }

Motion motion_of(const mjModel& model, int body) {
  if (model.body_treeid[body] >= 0) return Motion::dynamic;
  return model.body_mocapid[model.body_rootid[body]] >= 0 ? Motion::kinematic : Motion::fixed;
}

/// How the joints' speeds move a body's centre of mass: three rows for its velocity, and three for its spin.
class Jacobian {
public:
  Jacobian(const mjModel& model, const mjData& data, int body)
      : width_(static_cast<int>(model.nv)), rows_(6 * model.nv) {
    mj_jacBodyCom(&model, &data, rows_.data(), row_of(rows_.data(), 3, width_), body);
  }

  const std::vector<mjtNum>& rows() const { return rows_; }

  Impulse times(const mjtNum* speeds) const {
    std::array<mjtNum, 6> moved{};
    mju_mulMatVec(moved.data(), rows_.data(), speeds, 6, width_);
    return {vector_at(moved.data()), vector_at(moved.data(), 1)};
  }

private:
  int width_;
  std::vector<mjtNum> rows_;
};

class MujocoLink final : public Link {
public:
  MujocoLink(const mjModel& model, mjData& data, MujocoOptions options)
      : Link("MuJoCo", length(vector_at(model.opt.gravity)) > 0 ? axis_of(vector_at(model.opt.gravity)) : Axis::z),
        model_(model),
        data_(data),
        options_(std::move(options)),
        placed_(mj_makeData(&model), mj_deleteData) {
    const auto layer = [this](const char* name, std::uint32_t color, auto draw) {
      add_layer({name, rgb(color), [this, draw](DebugLines& out) { draw(model_, placed(), out); }});
    };
    layer("limits", 0x00e0d0, mujoco_debug::draw_limits);
    if (model.ntendon > 0) layer("tendons", 0xf05a78, mujoco_debug::draw_tendons);
    if (model.nsite > 0) layer("sites", 0xffd23c, mujoco_debug::draw_sites);
  }

  Shape shape(const Body& body) override {
    const Object object = object_of(model_, body.native);
    if (object.type == mjOBJ_FLEX) {
      return {{.kind = model_.flex_dim[object.id] == 1 ? PartKind::lines : PartKind::triangles,
               .geometry = std::make_shared<const Geometry>(geometry_of_flex(model_, placed(), object.id))}};
    }

    std::vector<int> geoms = geoms_of(model_, object);
    const auto solid = [&](int geom) { return collides(model_, geom); };
    if (std::ranges::any_of(geoms, solid)) std::erase_if(geoms, std::not_fn(solid));

    Shape parts;
    for (const int geom : geoms) {
      Part& part = parts.emplace_back(part_of(model_, geom));
      if (part.kind < PartKind::hull) continue;
      part.geometry = share(stamp(stamp(1, model_.geom_type[geom]), model_.geom_dataid[geom]),
                            [&] { return geometry_of(model_, geom, false); });
    }
    return parts;
  }

  VertexArray vertices(const Body& body) const override {
    const Object flex = object_of(model_, body.native);
    if (flex.type != mjOBJ_FLEX) return {};
    return {row_of(placed().flexvert_xpos, model_.flex_vertadr[flex.id], 3),
            static_cast<std::size_t>(model_.flex_vertnum[flex.id]), 3 * sizeof(mjtNum),
            sizeof(mjtNum) == sizeof(double)};
  }

  Dynamics dynamics(const Body& body) const override {
    if (body.motion != Motion::dynamic) return Link::dynamics(body);
    const int id = object_of(model_, body.native).id;
    const Jacobian jacobian(model_, placed(), id);
    const Impulse motion = jacobian.times(data_.qvel);
    Dynamics result{vector_at(placed().xipos, id), motion.linear, motion.angular};

    // Row i is how the body answers a unit impulse along axis i, with all that its joints make it drag along.
    std::vector<mjtNum> answers(jacobian.rows().size());
    mj_solveM(&model_, &placed(), answers.data(), jacobian.rows().data(), 6);
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3 pushed = jacobian.times(row_of(answers.data(), axis, model_.nv)).linear;
      result.inverse_mass = std::max(result.inverse_mass, std::abs(pushed.x) + std::abs(pushed.y) + std::abs(pushed.z));
      result.inverse_inertia[axis] = jacobian.times(row_of(answers.data(), 3 + axis, model_.nv)).angular;
    }

    // Through joints a push also turns it, which Dynamics cannot say. Twice the two answers is a safe bound on that.
    const int tree = model_.body_treeid[id];
    if (model_.tree_bodynum[tree] == 1 && model_.tree_dofnum[tree] == 6) return result;
    result.inverse_mass *= 2;
    for (Vec3& row : result.inverse_inertia) row = row * 2;
    return result;
  }

  void apply_impulse(const Body& body, const Impulse& impulse) override {
    if (body.motion == Motion::dynamic) push(object_of(model_, body.native).id, impulse);
  }

  bool place_body(const Body& body, const Pose& pose) override {
    const Object object = object_of(model_, body.native);
    if (object.type != mjOBJ_BODY) return false;
    const int joint = model_.body_jntadr[object.id];
    const int mocap = model_.body_mocapid[object.id];
    if (mocap < 0 && (joint < 0 || model_.jnt_type[joint] != mjJNT_FREE)) return false;

    mjtNum* position = mocap >= 0 ? row_of(data_.mocap_pos, mocap, 3) : data_.qpos + model_.jnt_qposadr[joint];
    const Quat q = pose.rotation;
    std::ranges::copy(numbers_of(pose.position), position);
    std::ranges::copy(std::array{q.w, q.x, q.y, q.z}, mocap >= 0 ? row_of(data_.mocap_quat, mocap, 4) : position + 3);
    return true;
  }

  std::string body_name(const Body& body) const override {
    const Object object = object_of(model_, body.native);
    const std::string given = Link::body_name(body);
    return given.empty() ? name_of(model_, object.type, object.id) : given;
  }

  BodyActivity body_activity(const Body& body) const override {
    if (body.motion != Motion::dynamic) return {};
    const int tree = model_.body_treeid[object_of(model_, body.native).id];
    return {data_.tree_asleep[tree] >= 0, data_.nisland > 0 ? data_.tree_island[tree] : -1};
  }

  void body_fields(const Body& body, std::vector<BodyField>& out) const override {
    const Object object = object_of(model_, body.native);
    if (const std::vector<int> geoms = geoms_of(model_, object); !geoms.empty())
      out.push_back({"friction", *row_of(model_.geom_friction, geoms.front(), 3)});
    if (object.type != mjOBJ_BODY) return;

    out.push_back({"own mass", model_.body_mass[object.id]});
    for (int i = 0; i < model_.body_jntnum[object.id]; ++i) {
      const int joint = model_.body_jntadr[object.id] + i;
      if (model_.jnt_type[joint] != mjJNT_HINGE && model_.jnt_type[joint] != mjJNT_SLIDE) continue;
      const std::string own = name_of(model_, mjOBJ_JOINT, joint);
      const std::string name = own.empty() ? fmt::format("joint {}", joint) : own;
      out.push_back({name, data_.qpos[model_.jnt_qposadr[joint]]});
      out.push_back({name + " speed", data_.qvel[model_.jnt_dofadr[joint]]});
      out.push_back({name + " drive", data_.qfrc_actuator[model_.jnt_dofadr[joint]]});
    }
  }

  // MuJoCo's normal points at its second geom, and its force acts on that one.
  void list_contacts(std::vector<ContactPoint>& out) const override {
    for (int i = 0; i < data_.ncon; ++i) {
      const mjContact& contact = data_.contact[i];
      if (contact.efc_address < 0) continue;
      const auto side = [&](int which) {
        const int geom = contact.geom[which];
        return geom >= 0 ? owner_of(model_, geom) : native_of(model_, {mjOBJ_FLEX, contact.flex[which]});
      };

      std::array<mjtNum, 6> along_frame{};
      std::array<mjtNum, 3> force{};
      mj_contactForce(&model_, &data_, i, along_frame.data());
      mju_mulMatTVec3(force.data(), contact.frame, along_frame.data());
      out.push_back({side(1), side(0), vector_at(contact.pos), vector_at(contact.frame),
                     static_cast<float>(-contact.dist), vector_at(force.data())});
    }
  }

private:
  /// After a step, the user's data holds the poses from before it. This copy has those of its present joints.
  mjData& placed() const {
    std::vector<mjtNum> now(mj_stateSize(&model_, placing_state));
    mj_getState(&model_, &data_, now.data(), placing_state);
    if (placed_for_ == now) return *placed_;

    mj_setState(&model_, placed_.get(), now.data(), placing_state);
    for (const auto stage : {mj_kinematics, mj_comPos, mj_flex, mj_tendon, mj_makeM, mj_factorM})
      stage(&model_, placed_.get());
    placed_for_ = std::move(now);
    return *placed_;
  }

  void push(int body, const Impulse& impulse) {
    std::vector<mjtNum> on_joints(model_.nv);
    std::vector<mjtNum> change(model_.nv);
    mjData& at = placed();
    mj_applyFT(&model_, &at, numbers_of(impulse.linear).data(), numbers_of(impulse.angular).data(),
               row_of(at.xipos, body, 3), body, on_joints.data());
    mj_solveM(&model_, &at, change.data(), on_joints.data(), 1);
    mju_addTo(data_.qvel, change.data(), static_cast<int>(model_.nv));
  }

  void move_vertex(const Body& body, std::size_t vertex, Vec3 velocity) override {
    const int carrier = model_.flex_vertbodyid[model_.flex_vertadr[object_of(model_, body.native).id] + vertex];
    if (carrier <= 0) return;
    const Vec3 now = Jacobian(model_, placed(), carrier).times(data_.qvel).linear;
    push(carrier, {(velocity - now) * static_cast<float>(model_.body_mass[carrier]), {}});
  }

  void advance(float seconds) override {
    if (options_.step) return options_.step(seconds);
    const double steps = std::round((seconds_owed_ + seconds) / model_.opt.timestep);
    seconds_owed_ += seconds - steps * model_.opt.timestep;
    step_mujoco(&model_, &data_, static_cast<int>(std::clamp(steps, 0.0, 1e9)));
  }

  void scan() override {
    const mjData& at = placed();
    for (const int geom : geoms_of(model_, {mjOBJ_BODY, 0})) {
      const Motion motion =
          collides(model_, geom) || model_.geom_type[geom] == mjGEOM_PLANE ? Motion::fixed : Motion::trigger;
      report({owner_of(model_, geom), 0, 0, motion}, pose_at(model_.geom_pos, model_.geom_quat, geom));
    }

    for (int body = 1; body < model_.nbody; ++body)
      if (!carries_flex_alone(body))
        report({native_of(model_, {mjOBJ_BODY, body}), 0, 0, motion_of(model_, body)},
               pose_at(at.xpos, at.xquat, body));
    for (int flex = 0; flex < model_.nflex; ++flex)
      report({native_of(model_, {mjOBJ_FLEX, flex}), 0, 0, Motion::deforming}, {});
  }

  /// Each point of a flex is a body of three slides and nothing else.
  bool carries_flex_alone(int body) const {
    return model_.nflex > 0 && model_.body_geomnum[body] == 0 && model_.body_dofnum[body] == 3 &&
           model_.jnt_type[model_.body_jntadr[body]] == mjJNT_SLIDE;
  }

  std::optional<NativeHit> cast(const Ray& ray, float reach) override {
    std::optional<NativeHit> nearest;
    std::array<mjtNum, 3> normal{};
    const auto offer = [&](Native native, mjtNum distance) {
      if (distance >= 0 && distance <= (nearest ? nearest->distance : reach))
        nearest = {native, vector_at(normal.data()), static_cast<float>(distance)};
    };
    const auto from = numbers_of(ray.origin);
    const auto way = numbers_of(ray.direction);
    const mjData& at = placed();

    for (int geom = 0; geom < model_.ngeom; ++geom) {
      const int type = model_.geom_type[geom];
      const Native owner = owner_of(model_, geom);
      if (find(owner)->motion == Motion::trigger) continue;
      if (type == mjGEOM_HFIELD) {
        offer(owner, mj_rayHfield(&model_, &at, geom, from.data(), way.data(), normal.data()));
      } else if (type == mjGEOM_MESH) {
        offer(owner, mj_rayMesh(&model_, &at, geom, from.data(), way.data(), normal.data()));
      } else if (type != mjGEOM_SDF) {
        // A plane collides without end, whatever its size.
        const auto size = numbers_of(type == mjGEOM_PLANE ? Vec3{} : vector_at(model_.geom_size, geom));
        offer(owner, mju_rayGeom(row_of(at.geom_xpos, geom, 3), row_of(at.geom_xmat, geom, 9), size.data(), from.data(),
                                 way.data(), type, normal.data()));
      }
    }

    for (int flex = 0; flex < model_.nflex; ++flex) {
      int vertex = 0;
      offer(native_of(model_, {mjOBJ_FLEX, flex}),
            mj_rayFlex(&model_, &at, 0, false, model_.flex_dim[flex] == 1, true, true, flex, from.data(), way.data(),
                       &vertex, normal.data()));
    }
    return nearest;
  }

  void draw(DebugKind kind, DebugLines& out) override {
    if (kind == DebugKind::joints) return mujoco_debug::draw_joints(model_, placed(), out);
    if (kind == DebugKind::bounds) return mujoco_debug::draw_bounds(model_, placed(), out);
    Link::draw(kind, out);
  }

  const mjModel& model_;
  mjData& data_;
  MujocoOptions options_;
  MujocoData placed_;
  mutable std::optional<std::vector<mjtNum>> placed_for_;
  double seconds_owed_ = 0;
};

/// What went wrong, by a warning's `lastinfo`.
std::string instability(const mjModel& model, mjtWarning warning, int index) {
  if (warning == mjWARN_BADCTRL) return fmt::format("control {} is NaN or huge", index);
  int joint = warning == mjWARN_BADQPOS ? 0 : model.dof_jntid[index];
  while (warning == mjWARN_BADQPOS && joint + 1 < model.njnt && model.jnt_qposadr[joint + 1] <= index) ++joint;

  const std::string name = name_of(model, mjOBJ_JOINT, joint);
  return fmt::format("the {} of joint {} is NaN or huge; try a shorter time step, or more damping or armature",
                     warning == mjWARN_BADQPOS   ? "position"
                     : warning == mjWARN_BADQVEL ? "speed"
                                                 : "acceleration",
                     name.empty() ? std::to_string(joint) : "'" + name + "'");
}

}  // namespace

void step_mujoco(const mjModel* model, mjData* data, int steps) {
  constexpr std::array signs{mjWARN_BADQPOS, mjWARN_BADQVEL, mjWARN_BADQACC, mjWARN_BADCTRL};
  for (const mjtWarning sign : signs) data->warning[sign].number = 0;

  for (int step = 0; step < steps; ++step) {
    const mjtNum time = data->time;
    mj_step(model, data);
    for (const mjtWarning sign : signs)
      if (data->warning[sign].number != 0)
        fail(ErrorCode::not_finite, "MuJoCo's simulation blew up at {:.3f} s: {}", time,
             instability(*model, sign, data->warning[sign].lastinfo));
  }
}

std::unique_ptr<Link> mujoco(const mjModel* model, mjData* data, MujocoOptions options) {
  if (!model || !data)
    throw Error(ErrorCode::invalid_argument, "a MuJoCo link needs a model and data, but one is null");
  if (!(model->opt.timestep > 0))
    fail(ErrorCode::invalid_argument, "a MuJoCo link needs a positive time step, not {}", model->opt.timestep);
  auto link = std::make_unique<MujocoLink>(*model, *data, std::move(options));
  link->refresh();
  return link;
}

}  // namespace gimbal::link
