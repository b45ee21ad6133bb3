#pragma once

#include "packing.hpp"

#include <gimbal/physics_link/link.hpp>

// What the tables of a world hold. All is in the engine's own axes. Besides these, `poses` is a list of Pose, `pushes`
// of 16-bit hashes and `sleep` of bytes, each with one for every body.
namespace gimbal::link::recording {

struct StoredWorld {
  std::string engine;
  Axis up = Axis::y;
  std::array<double, 3> origin{};
};

/// The table `about`.
struct About {
  std::string title;
  std::string summary;
  std::uint32_t run = 0;  ///< Counts the restarts, after which ids are used again.
  std::vector<StoredWorld> worlds;
};

struct StoredPart {
  PartKind kind = PartKind::box;
  Vec3 size;
  Pose pose;
  std::uint32_t geometry = 0;  ///< Its table's index plus 1, or 0 for none.
  std::uint32_t material = 0;
};

struct StoredBody {
  std::uint64_t id = 0;
  Motion motion = Motion::dynamic;
  std::string name;
  std::vector<StoredPart> parts;
};

/// The points of one deforming body.
struct StoredPoints {
  std::uint64_t body = 0;
  std::vector<Vec3> points;
};

/// The table `details` has one for each body.
struct StoredDetails {
  Dynamics dynamics;
  std::int32_t island = -1;
  std::vector<BodyField> fields;
};

struct StoredLayer {
  std::string name;
  Color color;
  bool shown = false;
  bool kept = false;  ///< Whether `lines` were taken.
  DebugLines lines;
};

/// A number that the program reported.
struct StoredFigure {
  std::string key;
  double value = 0;
};

template <class Io> void transfer(Io& io, StoredWorld& world) {
  io(world.engine, world.origin);
  io.choice(world.up, Axis::z);
}
template <class Io> void transfer(Io& io, About& about) { io(about.title, about.summary, about.run, about.worlds); }
template <class Io> void transfer(Io& io, Geometry& geometry) { io(geometry.positions, geometry.indices); }
template <class Io> void transfer(Io& io, StoredPart& part) {
  io.choice(part.kind, PartKind::lines);
  io(part.size, part.pose, part.geometry, part.material);
}
template <class Io> void transfer(Io& io, StoredBody& body) {
  io.choice(body.motion, Motion::trigger);
  io(body.id, body.name, body.parts);
}
template <class Io> void transfer(Io& io, StoredPoints& body) { io(body.body, body.points); }
template <class Io> void transfer(Io& io, BodyField& field) { io(field.name, field.value); }
template <class Io> void transfer(Io& io, StoredDetails& details) {
  Dynamics& body = details.dynamics;
  io(body.center_of_mass, body.velocity, body.angular_velocity, body.inverse_mass, body.inverse_inertia);
  io(details.island, details.fields);
}
/// Its two names are the bodies' ids.
template <class Io> void transfer(Io& io, ContactPoint& contact) {
  io(contact.first.value, contact.second.value, contact.point, contact.normal, contact.depth, contact.force);
}
template <class Io> void transfer(Io& io, DebugLines::Line& line) { io(line.from, line.to); }
template <class Io> void transfer(Io& io, DebugLines::Label& label) { io(label.at, label.text); }
template <class Io> void transfer(Io& io, DebugLines::Axes& axes) { io(axes.pose, axes.size); }
template <class Io> void transfer(Io& io, StoredLayer& layer) {
  io(layer.name, layer.color, layer.shown, layer.kept);
  io(layer.lines.lines, layer.lines.points, layer.lines.labels, layer.lines.axes);
}
template <class Io> void transfer(Io& io, StoredFigure& figure) { io(figure.key, figure.value); }

}  // namespace gimbal::link::recording
