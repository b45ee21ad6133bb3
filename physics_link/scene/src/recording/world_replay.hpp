#pragma once

#include "world_format.hpp"

#include <unordered_map>

namespace gimbal::link::recording {

/// The tables of a moment, and of the step before it.
struct Playhead {
  explicit Playhead(const Archive& archive) : now(archive), before(archive) {}

  TableReader now;
  TableReader before;
  Moment moment;
  double step_seconds = 0;  ///< 0 if there was no step before.
};

/// A recorded world, which answers as its engine did. Bodies have the ids that they had then.
class ReplayLink final : public Link {
public:
  ReplayLink(const StoredWorld& world, std::size_t index, Playhead& head);

  /// Follows the playhead.
  void update();
  /// Where the body at this place in the list was a step earlier.
  Pose earlier_pose(std::size_t index) const;
  /// Of a deforming body, now or a step earlier. Empty if there are none.
  std::span<const Vec3> points(BodyId body, bool earlier = false) const;
  /// Hashes of the bodies' velocities and masses as they went into the step. Empty if they were not taken.
  std::span<const std::uint16_t> pushes() const;
  /// Whether masses, fields and contacts were recorded. If not, velocities are worked out from the poses.
  bool has_details() const { return head_.now.version(key(Kind::details)) != 0; }
  const std::vector<StoredLayer>& stored_layers() const { return layers_.value; }

  Shape shape(const Body& body) override;
  VertexArray vertices(const Body& body) const override;
  Dynamics dynamics(const Body& body) const override;
  std::string body_name(const Body& body) const override { return bodies_.value[place_of(body)].name; }
  BodyActivity body_activity(const Body& body) const override;
  void body_fields(const Body& body, std::vector<BodyField>& out) const override;
  void list_contacts(std::vector<ContactPoint>& out) const override;

private:
  void advance(float /*seconds*/) override {}
  void scan() override;
  void stamp_shapes();
  void add_stored_layers();
  Key key(Kind kind) const { return key_of(kind, index_); }
  std::size_t place_of(const Body& body) const { return static_cast<std::size_t>(&body - bodies().data()); }
  const StoredDetails* details_of(const Body& body) const;

  std::size_t index_;
  Playhead& head_;
  Unpacked<std::vector<StoredBody>> bodies_;
  Unpacked<std::vector<Pose>> poses_;
  Unpacked<std::vector<StoredLayer>> layers_;
  std::vector<std::uint64_t> shape_stamps_;
  std::uint64_t geometry_versions_ = 0;
  std::vector<std::string> added_layers_;

  // These are read only if someone asks.
  mutable Unpacked<std::vector<StoredBody>> earlier_bodies_;
  mutable std::unordered_map<std::uint64_t, std::size_t> earlier_places_;
  mutable Unpacked<std::vector<Pose>> earlier_poses_;
  mutable Unpacked<std::vector<StoredPoints>> points_, earlier_points_;
  mutable Unpacked<std::vector<std::uint16_t>> pushes_;
  mutable Unpacked<std::vector<std::uint8_t>> sleep_;
  mutable Unpacked<std::vector<StoredDetails>> details_;
  mutable Unpacked<std::vector<ContactPoint>> contacts_;
};

/// The worlds of an archive, at one moment.
class WorldReplay {
public:
  explicit WorldReplay(const Archive& archive) : head_(archive) {}

  void seek(std::size_t moment);
  /// They are made anew when `about().run` changes.
  std::span<const std::unique_ptr<ReplayLink>> links() const { return links_; }
  const About& about() const { return about_.value; }
  const Moment& moment() const { return head_.moment; }
  double step_seconds() const { return head_.step_seconds; }
  TableReader& tables() { return head_.now; }

private:
  Playhead head_;
  Unpacked<About> about_;
  std::vector<std::unique_ptr<ReplayLink>> links_;
};

}  // namespace gimbal::link::recording
