#pragma once

#include <gimbal/render/renderer.hpp>

// What the sandbox shows of a run. Nothing here allocates once its names are known.
namespace gimbal::sandbox::detail {

/// A whole run in a fixed number of points: when they are used up, neighbours merge into their means.
class Curve {
public:
  void add(double value);
  std::span<const float> points() const { return {points_.data(), size_}; }

private:
  std::array<float, 256> points_{};
  std::size_t size_ = 0;
  std::uint64_t samples_a_point_ = 1;
  std::uint64_t samples_in_last_ = 0;
  double sum_in_last_ = 0;
};

struct Figure {
  std::string key;
  double value = 0;
  std::function<double()> measure;
  Curve curve;
};

/// A demo's small pictures, in the cells of one image.
struct Thumbnails {
  static constexpr std::uint32_t cell = 64;
  static constexpr std::uint32_t columns = 8;
  struct Slot {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::string caption;
    Color color;
  };

  void set(std::size_t slot, const render::Image& image, std::string_view caption, Color color);

  std::array<Slot, columns * columns> slots;
  render::Image atlas;
  bool changed = false;
};

/// The last few seconds of one time, in milliseconds.
class History {
public:
  static constexpr std::size_t capacity = 120;
  void add(double seconds) { values_[count_++ % capacity] = static_cast<float>(seconds * 1000); }
  /// 0 is the newest. Before the first, it is 0.
  float ago(std::size_t frames) const { return frames < count_ ? values_[(count_ - 1 - frames) % capacity] : 0; }
  float median() const;

private:
  std::array<float, capacity> values_{};
  std::size_t count_ = 0;
};

/// Where each frame's time went.
class Timings {
public:
  struct Row {
    std::string name;
    History cpu;
    History gpu;
    std::size_t last_frame = 0;
  };

  void add(double simulate_seconds, const render::Stats& stats, double panel_seconds);
  const std::vector<Row>& rows() const { return rows_; }

  History frame;
  History engine;  ///< One step of all linked worlds.

private:
  void add_row(std::string_view name, double cpu_seconds, double gpu_seconds);
  std::vector<Row> rows_;
  std::size_t frames_ = 0;
};

struct Notice {
  enum class Level : std::uint8_t { news, warning, error };
  Level level = Level::news;
  std::string text;
  bool stays = false;
  double age = 0;
};

/// Messages for the user. An error, or one that is told to, stays until it is dismissed.
struct Notices {
  /// Also writes it to standard error, unless it is showing already.
  void post(Notice::Level level, std::string_view text, bool stays = false);
  void age(double seconds);

  std::vector<Notice> shown;
};

}  // namespace gimbal::sandbox::detail
