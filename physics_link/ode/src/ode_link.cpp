#include "ode_shapes.hpp"

#include <atomic>
#include <unordered_map>

namespace gimbal::link {
namespace {

using ode_shapes::pose_at;
using ode_shapes::vector_at;

std::uint32_t next_serial() {
  static std::atomic<std::uint32_t> last{0};
  return ++last & 0x7fffffU;
}

// The serial number rides on a limit that no spin reaches. It has 23 bits, so a float holds it exactly.
std::uint32_t serial_of(dBodyID body) {
  constexpr dReal unit = 1 << 20;
  constexpr dReal first = 1 << 23;
  if (std::isinf(dBodyGetMaxAngularSpeed(body))) dBodySetMaxAngularSpeed(body, (first + next_serial()) * unit);
  const dReal serial = dBodyGetMaxAngularSpeed(body) / unit - first;
  return serial >= 0 && serial < first ? static_cast<std::uint32_t>(serial) : 0;
}

// The lower half stays all ones, so the geom still collides with all that it did.
std::uint32_t serial_of(dGeomID geom) {
  constexpr int half = 4 * sizeof(unsigned long);
  if (dGeomGetCategoryBits(geom) == ~0UL)
    dGeomSetCategoryBits(geom, static_cast<unsigned long>(next_serial()) << half | ~0UL >> half);
  return static_cast<std::uint32_t>(dGeomGetCategoryBits(geom) >> half);
}

Native native_of(dGeomID geom) {
  dBodyID body = dGeomGetBody(geom);
  return body ? Native(body) : Native(geom);
}

template <class Visit> void for_members(dSpaceID space, Visit visit) {
  if (dSpaceGetClass(space) != dQuadTreeSpaceClass) {
    for (int i = 0; i < dSpaceGetNumGeoms(space); ++i) visit(dSpaceGetGeom(space, i));
    return;
  }

  // A quadtree cannot list its geoms, but it can say which are near a sphere that holds them all.
  struct Search {
    Visit& visit;
    dGeomID everywhere;
  } search{visit, dCreateSphere(nullptr, dReal(1e15))};
  dSpaceCollide2(search.everywhere, reinterpret_cast<dGeomID>(space), &search, [](void* data, dGeomID a, dGeomID b) {
    const Search& self = *static_cast<Search*>(data);
    self.visit(a == self.everywhere ? b : a);
  });
  dGeomDestroy(search.everywhere);
}

/// Calls `visit(a, b)` for each pair of geoms that may touch, in this space and those within it.
template <class Visit> void for_near_pairs(dSpaceID space, Visit& visit) {
  struct Walk {
    static void near(void* data, dGeomID a, dGeomID b) {
      if (dGeomIsSpace(a) || dGeomIsSpace(b)) return dSpaceCollide2(a, b, data, near);
      (*static_cast<Visit*>(data))(a, b);
    }
  };
  dSpaceCollide(space, &visit, Walk::near);
  for_members(space, [&](dGeomID geom) {
    if (dGeomIsSpace(geom)) for_near_pairs(reinterpret_cast<dSpaceID>(geom), visit);
  });
}

/// Calls `visit(contact)` for each contact that a step would have to solve.
template <class Visit> void for_contacts(dSpaceID space, const Visit& visit) {
  auto collide = [&](dGeomID a, dGeomID b) {
    dBodyID body_a = dGeomGetBody(a);
    dBodyID body_b = dGeomGetBody(b);
    const auto pushed = [](dBodyID body) { return body && !dBodyIsKinematic(body); };
    if ((!pushed(body_a) && !pushed(body_b)) || dGeomGetClass(a) == dRayClass || dGeomGetClass(b) == dRayClass) return;
    if (body_a && body_b && dAreConnectedExcluding(body_a, body_b, dJointTypeContact)) return;
    std::array<dContactGeom, 8> contacts;
    const int count = dCollide(a, b, static_cast<int>(contacts.size()), contacts.data(), sizeof(dContactGeom));
    for (const dContactGeom& contact : std::span(contacts).first(count)) visit(contact);
  };
  for_near_pairs(space, collide);
}

/// Where a joint holds its first and its second body, if it is of a kind that has such points.
std::optional<std::pair<Vec3, Vec3>> anchors_of(dJointID joint) {
  const auto read = [&](auto first, auto second) {
    dVector3 a;
    dVector3 b;
    first(joint, a);
    second(joint, b);
    return std::pair{vector_at(a), vector_at(b)};
  };
  switch (dJointGetType(joint)) {
    case dJointTypeBall:
      return read(dJointGetBallAnchor, dJointGetBallAnchor2);
    case dJointTypeHinge:
      return read(dJointGetHingeAnchor, dJointGetHingeAnchor2);
    case dJointTypeHinge2:
      return read(dJointGetHinge2Anchor, dJointGetHinge2Anchor2);
    case dJointTypeUniversal:
      return read(dJointGetUniversalAnchor, dJointGetUniversalAnchor2);
    case dJointTypePiston:
      return read(dJointGetPistonAnchor, dJointGetPistonAnchor2);
    default:
      return {};
  }
}

void draw_joints_of(dBodyID body, DebugLines& out) {
  for (int i = 0; i < dBodyGetNumJoints(body); ++i) {
    dJointID joint = dBodyGetJoint(body, i);
    dBodyID a = dJointGetBody(joint, 0);
    dBodyID b = dJointGetBody(joint, 1);
    if (dJointGetType(joint) == dJointTypeContact || !dJointIsEnabled(joint) || body != (a ? a : b)) continue;
    const auto center = [](dBodyID end, Vec3 otherwise) { return end ? vector_at(dBodyGetPosition(end)) : otherwise; };
    const Vec3 here = center(body, {});
    const auto [on_a, on_b] = anchors_of(joint).value_or(std::pair{center(a, here), center(b, here)});
    out.joint(center(a, on_a), {on_a}, center(b, on_b), {on_b});
  }
}

/// ODE gives a hinge's angle but not where it is counted from, so the needle points at the body.
void draw_limits_of(dBodyID body, DebugLines& out) {
  for (int i = 0; i < dBodyGetNumJoints(body); ++i) {
    dJointID joint = dBodyGetJoint(body, i);
    const dJointType type = dJointGetType(joint);
    dBodyID first = dJointGetBody(joint, 0);
    if ((type != dJointTypeHinge && type != dJointTypeSlider) || !dJointIsEnabled(joint) || (first && first != body))
      continue;

    const auto stop = type == dJointTypeHinge ? dJointGetHingeParam : dJointGetSliderParam;
    const auto lower = static_cast<float>(stop(joint, dParamLoStop)),
               upper = static_cast<float>(stop(joint, dParamHiStop));
    if (!std::isfinite(upper - lower) || lower >= upper) continue;

    dVector3 along;
    (type == dJointTypeHinge ? dJointGetHingeAxis : dJointGetSliderAxis)(joint, along);
    // On a joint's second body, ODE gives a hinge's angle the other way round from its stops.
    const float way = first ? 1 : -1;
    const Vec3 axis = vector_at(along) * (type == dJointTypeSlider ? way : 1);
    const Vec3 center = vector_at(dBodyGetPosition(body));
    if (type == dJointTypeSlider) {
      out.slide_limit(center - axis * static_cast<float>(dJointGetSliderPosition(joint)), axis, lower, upper);
      continue;
    }

    dVector3 anchor;
    dJointGetHingeAnchor(joint, anchor);
    Vec3 needle = cross(axis, cross(center - vector_at(anchor), axis));
    if (length(needle) < 1e-3F * out.scale) needle = turn_y_to(axis) * Vec3{1, 0, 0};
    const auto angle = way * static_cast<float>(dJointGetHingeAngle(joint));
    out.angle_limit(vector_at(anchor), axis, axis_angle(axis, -angle) * needle, lower, upper, angle);
  }
}

ContactPoint contact_of(const dContactGeom& at) {
  return {native_of(at.g1), native_of(at.g2), vector_at(at.pos), vector_at(at.normal), static_cast<float>(at.depth)};
}

Vec3 gravity_of(dWorldID world) {
  dVector3 gravity;
  dWorldGetGravity(world, gravity);
  return vector_at(gravity);
}

class OdeLink final : public Link {
public:
  OdeLink(dWorldID world, dSpaceID space, OdeOptions options)
      : Link("ODE", options.up.value_or(axis_of(gravity_of(world)))),
        world_(world),
        space_(space),
        options_(std::move(options)),
        contacts_(dJointGroupCreate(0)) {
    add_layer({"limits", rgb(0x00e0d0), [this](DebugLines& out) {
                 for (const Body& body : bodies())
                   if (body.motion != Motion::fixed) draw_limits_of(body.native.as<dxBody>(), out);
               }});
    add_engine_setting({"iterations", 1, 200, [world] { return dWorldGetQuickStepNumIterations(world); },
                        [world](double count) { dWorldSetQuickStepNumIterations(world, static_cast<int>(count)); }});
    add_engine_setting(whole_setting("substeps", options_.substeps, 1, 32));
  }

  ~OdeLink() override {
    for (dGeomID ball : balls_) destroy_ball(ball);
    dJointGroupDestroy(contacts_);
  }

  Shape shape(const Body& body) override {
    Shape parts;
    for_geoms(body.native, [&](dGeomID geom) {
      std::optional<Part> part = ode_shapes::part_of(geom);
      if (!part) return;
      if (part->kind >= PartKind::hull) part->geometry = geometry_of(geom);
      parts.push_back(std::move(*part));
    });
    return parts;
  }

  Dynamics dynamics(const Body& body) const override {
    if (body.motion == Motion::fixed) return Link::dynamics(body);
    dBodyID id = body.native.as<dxBody>();
    Dynamics result{vector_at(dBodyGetPosition(id)), vector_at(dBodyGetLinearVel(id)),
                    vector_at(dBodyGetAngularVel(id))};
    if (dBodyIsKinematic(id)) return result;
    dMass mass;
    dBodyGetMass(id, &mass);
    dMassRotate(&mass, dBodyGetRotation(id));
    dMatrix3 inverted{};
    dInvertPDMatrix(mass.I, inverted, 3);
    result.inverse_mass = static_cast<float>(1 / mass.mass);
    result.inverse_inertia = {vector_at(inverted), vector_at(inverted + 4), vector_at(inverted + 8)};
    return result;
  }

  void apply_impulse(const Body& body, const Impulse& impulse) override {
    if (body.motion != Motion::dynamic) return;
    dBodyID id = body.native.as<dxBody>();
    const Dynamics now = dynamics(body);
    const Vec3 push = impulse.linear * now.inverse_mass;
    const auto turn = [&](int row) { return dot(now.inverse_inertia[row], impulse.angular); };
    const dReal* v = dBodyGetLinearVel(id);
    const dReal* w = dBodyGetAngularVel(id);
    dBodySetLinearVel(id, v[0] + push.x, v[1] + push.y, v[2] + push.z);
    dBodySetAngularVel(id, w[0] + turn(0), w[1] + turn(1), w[2] + turn(2));
    dBodyEnable(id);
  }

  bool place_body(const Body& body, const Pose& pose) override {
    if (body.motion == Motion::fixed) return false;
    dBodyID id = body.native.as<dxBody>();
    const dQuaternion rotation{pose.rotation.w, pose.rotation.x, pose.rotation.y, pose.rotation.z};
    dBodySetPosition(id, pose.position.x, pose.position.y, pose.position.z);
    dBodySetQuaternion(id, rotation);
    dBodyEnable(id);
    solved_.clear();
    return true;
  }

  BodyActivity body_activity(const Body& body) const override {
    return {body.motion != Motion::fixed && !dBodyIsEnabled(body.native.as<dxBody>())};
  }

  void body_fields(const Body& body, std::vector<BodyField>& out) const override {
    if (!options_.step) out.push_back({"friction", options_.friction});
    if (body.motion == Motion::fixed) return;
    dBodyID id = body.native.as<dxBody>();
    out.push_back({"linear damping", dBodyGetLinearDamping(id)});
    out.push_back({"angular damping", dBodyGetAngularDamping(id)});
    out.push_back({"joints", static_cast<double>(dBodyGetNumJoints(id))});
  }

  // Only the link's own step knows its forces. Otherwise the contacts are found again.
  void list_contacts(std::vector<ContactPoint>& out) const override {
    if (solved_.empty()) return for_contacts(space_, [&](const dContactGeom& at) { out.push_back(contact_of(at)); });
    for (const SolvedContact& solved : solved_) {
      if (!find(solved.point.first) || !find(solved.point.second)) continue;
      out.emplace_back(solved.point).force = vector_at(solved.feedback.f1) * solved.sign;
    }
  }

private:
  struct SolvedContact {
    ContactPoint point;
    dJointID joint = nullptr;
    float sign = 1;  ///< ODE reports on the second body if the first geom has none.
    dJointFeedback feedback{};
  };

  struct Seen {
    std::uint64_t scan = 0;
    dGeomID fixed_geom = nullptr;  // Null for a dBodyID.
  };

  template <class Visit> void for_geoms(Native native, const Visit& visit) const {
    if (dGeomID geom = seen_.at(native.value).fixed_geom) return visit(geom);
    for (dGeomID geom = dBodyGetFirstGeom(native.as<dxBody>()); geom; geom = dBodyGetNextGeom(geom))
      if (dGeomIsEnabled(geom)) visit(geom);
  }

  std::shared_ptr<const Geometry> geometry_of(dGeomID geom) {
    const bool ask = options_.height_field && dGeomGetClass(geom) == dHeightfieldClass;
    if (auto given = ask ? options_.height_field(geom) : nullptr) return given;
    const auto measure = [&] { return ode_shapes::geometry_of(geom); };
    if (const std::uint64_t key = ode_shapes::geometry_key(geom)) return share(key, measure);

    // Convex geoms show no data to know them by, so those that measure the same are shared.
    Geometry hull = measure();
    std::uint64_t key = 0;
    for (const Vec3 p : hull.positions)
      key += stamp(stamp(stamp(0, std::llround(p.x * 1e3)), std::llround(p.y * 1e3)), std::llround(p.z * 1e3));
    return share(key, [&] { return std::move(hull); });
  }

  void advance(float seconds) override {
    dAllocateODEDataForThread(dAllocateMaskAll);  // Does nothing on a thread that has stepped before.
    const float part = seconds / static_cast<float>(options_.substeps);
    for (int i = 0; i < options_.substeps; ++i) options_.step ? options_.step(part) : default_step(part);
  }

  void default_step(float seconds) {
    solved_.clear();
    for_contacts(space_, [&](const dContactGeom& touch) {
      dContact contact{};
      contact.geom = touch;
      contact.surface.mode = dContactApprox1;
      contact.surface.mu = options_.friction;
      dJointID joint = dJointCreateContact(world_, contacts_, &contact);
      dJointAttach(joint, dGeomGetBody(touch.g1), dGeomGetBody(touch.g2));
      solved_.push_back({contact_of(touch), joint, dGeomGetBody(touch.g1) ? 1.F : -1.F});
    });
    for (SolvedContact& solved : solved_) dJointSetFeedback(solved.joint, &solved.feedback);

    // The solver shuffles with ODE's one global generator. A seed of our own keeps other worlds from changing this one.
    const unsigned long outer_seed = dRandGetSeed();
    dRandSetSeed(seed_);
    dWorldQuickStep(world_, seconds);
    seed_ = dRandGetSeed();
    dRandSetSeed(outer_seed);
    dJointGroupEmpty(contacts_);
  }

  // A space moves each geom that moved to the front of its list, so the link keeps an order of its own.
  void scan() override {
    ++scans_;
    gather(space_);
    std::erase_if(order_,
                  [&](Native native) { return seen_.at(native.value).scan != scans_ && seen_.erase(native.value); });
    for (const Native native : order_) {
      std::uint64_t sum = 0;
      for_geoms(native, [&](dGeomID geom) {
        const Part part = ode_shapes::part_of(geom).value_or(Part{});
        sum = stamp(stamp(stamp(stamp(sum, dGeomGetClass(geom)), part.size), part.pose), serial_of(geom));
        sum = stamp(sum, ode_shapes::geometry_key(geom));
      });
      if (dGeomID geom = seen_.at(native.value).fixed_geom) {
        report({native, sum, serial_of(geom), Motion::fixed}, ode_shapes::world_pose(geom));
      } else {
        dBodyID body = native.as<dxBody>();
        report({native, sum, serial_of(body), dBodyIsKinematic(body) ? Motion::kinematic : Motion::dynamic},
               pose_at(dBodyGetPosition(body), dBodyGetQuaternion(body)));
      }
    }
  }

  void gather(dSpaceID space) {
    for_members(space, [&](dGeomID geom) {
      if (!dGeomIsEnabled(geom) || dGeomGetClass(geom) == dRayClass) return;
      if (dGeomIsSpace(geom)) return gather(reinterpret_cast<dSpaceID>(geom));
      const auto [entry, is_new] = seen_.try_emplace(native_of(geom).value);
      entry->second = {scans_, dGeomGetBody(geom) ? nullptr : geom};
      if (is_new) order_.push_back(native_of(geom));
    });
  }

  std::optional<NativeHit> cast(const Ray& ray, float reach) override {
    std::optional<NativeHit> nearest;
    for (const Native native : order_) {
      for_geoms(native, [&](dGeomID geom) {
        const auto hit = ode_shapes::cast_at(geom, ray, nearest ? nearest->distance : reach);
        if (hit && (!nearest || hit->distance < nearest->distance)) nearest = {native, hit->normal, hit->distance};
      });
    }
    return nearest;
  }

  static void destroy_ball(dGeomID ball) {
    dBodyID body = dGeomGetBody(ball);
    dGeomDestroy(ball);
    dBodyDestroy(body);
  }

  std::optional<Native> add_ball(const Ball& ball, std::size_t slot) override {
    if (slot < balls_.size()) destroy_ball(balls_[slot]);
    dGeomID geom = (slot < balls_.size() ? balls_[slot] : balls_.emplace_back()) = dCreateSphere(space_, ball.radius);
    dBodyID body = dBodyCreate(world_);
    dMass mass;
    dMassSetSphereTotal(&mass, ball.mass, ball.radius);
    dBodySetMass(body, &mass);
    dBodySetPosition(body, ball.position.x, ball.position.y, ball.position.z);
    dBodySetLinearVel(body, ball.velocity.x, ball.velocity.y, ball.velocity.z);
    dGeomSetBody(geom, body);
    return Native(body);
  }

  void draw(DebugKind kind, DebugLines& out) override {
    if (kind == DebugKind::contacts) return Link::draw(kind, out);
    for (const Body& body : bodies()) {
      if (kind == DebugKind::joints && body.motion != Motion::fixed) draw_joints_of(body.native.as<dxBody>(), out);
      if (kind != DebugKind::bounds) continue;
      for_geoms(body.native, [&](dGeomID geom) {
        const Bounds box = ode_shapes::world_bounds(geom);
        if (std::isfinite(length(box.size()))) out.box(box);
      });
    }
  }

  dWorldID world_;
  dSpaceID space_;
  OdeOptions options_;
  dJointGroupID contacts_;
  std::vector<SolvedContact> solved_;
  unsigned long seed_ = 0;
  std::uint64_t scans_ = 0;
  std::unordered_map<std::uint64_t, Seen> seen_;
  std::vector<Native> order_;
  std::vector<dGeomID> balls_;
};

}  // namespace

std::unique_ptr<Link> ode(dWorldID world, dSpaceID space, OdeOptions options) {
  if (!world || !space)
    throw Error(ErrorCode::invalid_argument, "an ODE link needs a world and a space, but one is null");
  if (options.substeps < 1)
    throw Error(ErrorCode::invalid_argument,
                "an ODE link needs 1 substep or more, not " + std::to_string(options.substeps));
  auto link = std::make_unique<OdeLink>(world, space, std::move(options));
  link->refresh();
  return link;
}

}  // namespace gimbal::link
