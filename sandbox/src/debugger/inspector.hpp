#pragma once

#include "recording/world_replay.hpp"
#include "sight.hpp"

namespace gimbal::sandbox::detail {

/// A number, a vector or a quaternion.
struct Quantity {
  std::string label;
  std::array<double, 4> values{};
  std::size_t count = 1;
};

/// All the contacts between the body and one other.
struct Touch {
  link::BodyId other{};
  std::string name;
  std::size_t points = 0;
  float depth = 0;  ///< The greatest.
  Vec3 force;       ///< On the body.
};

/// What is known of one body at one step, in its engine's axes.
struct Reading {
  std::string name;
  std::string_view motion;
  std::string shape;
  std::vector<Quantity> quantities;
  std::size_t first_field = 0;  ///< The quantities from here on are the link's own.
  std::vector<Touch> touches;
  bool detailed = true;  ///< False if it was recorded without its masses, fields and contacts.
};

/// One number of a reading, over the steps up to the one in sight.
struct Plot {
  static constexpr std::uint64_t steps = 240;

  std::string label;
  std::size_t component = 0;
  std::map<std::uint64_t, float> samples{};  ///< By step, and NaN where there is none.
  std::vector<float> points{};
};

/// Reads the selected body, so that the panels need not touch the engine.
class Inspector {
public:
  void select(const std::optional<BodyRef>& body);
  /// The links must have just been refreshed. Plots take their past from `archive`, which may be null.
  void update(const Sight& sight, const link::recording::Archive* archive);
  void toggle_plot(const std::string& label, std::size_t component);
  /// Call it when the archive is another.
  void forget_past();

  const std::optional<BodyRef>& selection() const { return selection_; }
  /// Null if nothing is selected, or the body is not there at this step.
  const Reading* reading() const { return is_there_ ? &reading_ : nullptr; }
  const std::vector<Plot>& plots() const { return plots_; }

private:
  void read(link::Link& link, const link::Body& body, Reading& out);
  void read_contacts(const link::Link& link, const link::Body& body, Reading& out);
  void sample(std::uint64_t step, const Reading* reading);
  void fill_plots(const BodyRef& body, std::uint64_t last_step, const link::recording::Archive* archive);

  std::optional<BodyRef> selection_;
  bool is_there_ = false;
  Reading reading_;
  std::optional<std::uint64_t> shape_stamp_;
  std::vector<Plot> plots_;
  std::optional<link::recording::WorldReplay> past_;

  // Scratch memory.
  Reading past_reading_;
  std::vector<link::BodyField> fields_;
  std::vector<link::ContactPoint> contacts_;
};

}  // namespace gimbal::sandbox::detail
