#pragma once

#include "look_cache.hpp"
#include "mirror_access.hpp"

namespace gimbal::link {

class Mirror::Impl {
public:
  Impl(Link& world, render::Scene& into);
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl();

  void begin_step();
  void step_link(float seconds) { link->step(seconds, earlier_); }
  void end_step();
  void show(float at_blend);
  /// Refreshes the link and follows it, if it or a look changed since the mirror last looked.
  void catch_up();
  Pose shown_pose(std::size_t index) const;
  render::Actor* actor(std::size_t index) const;
  void list_pieces(std::vector<detail::BodyPiece>& out) const;

  struct Request {
    Native native;
    BodyId id{};  ///< In place of `native`.
    Look look;
  };

  const gimbal::detail::Tether<Link> link;
  const gimbal::detail::Tether<render::Scene> scene;
  LookCache looks;
  const Quat upright;
  std::vector<Request> requests;
  bool rebuild_all = false;
  double unstepped_seconds = 0;
  std::optional<float> grab_distance;
  Vec3 grab_target;
  DebugLines lines;

private:
  struct Piece {
    render::InstanceId instance;
    Pose pose;  ///< In the body's space.
  };
  /// What most bodies do without.
  struct Extras {
    std::vector<Piece> pieces;
    Look actor_look;
    std::unique_ptr<render::Actor> actor;
    std::vector<Vec3> points, earlier_points;  ///< Of a deforming body.
  };
  struct BodyDrawing {
    Body body;
    bool built = false;
    render::InstanceId instance;  ///< Of a shape that is one part at the body's origin.
    std::unique_ptr<Look> look;
    std::unique_ptr<Extras> extras;
  };

  void follow();
  void reorder();
  void build_drawing(std::size_t index);
  void remove_drawing(BodyDrawing& drawing);
  void read_points();
  void show_extras(std::size_t index);

  // These three run parallel to the link's bodies.
  std::vector<BodyDrawing> drawings_;
  std::vector<render::InstanceId> instances_;
  std::vector<Pose> earlier_;

  std::vector<std::size_t> with_extras_;
  std::vector<BodyDrawing>
      leaving_;  ///< Undressed after those that come, so that meshes they share are not made twice.
  std::vector<Vec3> blended_points_;
  std::optional<std::uint64_t> revision_;
  bool just_stepped_ = false;
  float blend_ = 1;
};

}  // namespace gimbal::link
