#include "readouts.hpp"

#include <fmt/format.h>
#include <gimbal/support/console.hpp>

#include <cstring>

namespace gimbal::sandbox::detail {

void Curve::add(double value) {
  if (!std::isfinite(static_cast<float>(value))) return;
  if (size_ == 0 || samples_in_last_ == samples_a_point_) {
    if (size_ == points_.size()) {
      size_ /= 2;
      for (std::size_t i = 0; i < size_; ++i) points_[i] = points_[2 * i] / 2 + points_[2 * i + 1] / 2;
      samples_a_point_ *= 2;
    }
    ++size_;
    samples_in_last_ = 0;
    sum_in_last_ = 0;
  }
  sum_in_last_ += value;
  points_[size_ - 1] = static_cast<float>(sum_in_last_ / static_cast<double>(++samples_in_last_));
}

void Thumbnails::set(std::size_t slot, const render::Image& image, std::string_view caption, Color color) {
  if (slot >= slots.size())
    throw Error(ErrorCode::out_of_range, fmt::format("thumbnail slot {} is past the last, {}", slot, slots.size() - 1));
  if (image.pixels.size() != std::size_t{4} * image.width * image.height)
    throw Error(ErrorCode::invalid_argument, fmt::format("a thumbnail of {}x{} RGBA pixels cannot have {} bytes",
                                                         image.width, image.height, image.pixels.size()));
  atlas.width = atlas.height = cell * columns;
  atlas.pixels.resize(std::size_t{4} * atlas.width * atlas.height);

  const std::size_t stride = std::max((std::max(image.width, image.height) + cell - 1) / cell, 1U);
  Slot& to = slots[slot];
  to.width = static_cast<std::uint32_t>((image.width + stride - 1) / stride);
  to.height = static_cast<std::uint32_t>((image.height + stride - 1) / stride);
  to.caption = caption;
  to.color = color;

  const std::size_t corner = (slot / columns * atlas.width + slot % columns) * cell;
  for (std::size_t y = 0; y < to.height; ++y)
    for (std::size_t x = 0; x < to.width; ++x)
      std::memcpy(&atlas.pixels[4 * (corner + y * atlas.width + x)], &image.pixels[4 * stride * (y * image.width + x)],
                  4);
  changed = true;
}

float History::median() const {
  std::array<float, capacity> sorted = values_;
  const std::size_t size = std::min(count_, capacity);
  const std::size_t middle = size > 0 ? (size - 1) / 2 : 0;
  std::nth_element(sorted.data(), sorted.data() + middle, sorted.data() + size);
  return sorted[middle];
}

void Timings::add(double simulate_seconds, const render::Stats& stats, double panel_seconds) {
  ++frames_;
  add_row("simulate", simulate_seconds, 0);
  for (const render::PassTime& pass : stats.passes) add_row(pass.name, pass.cpu_seconds, pass.gpu_seconds);
  add_row("driver", stats.submit_seconds, 0);
  add_row("panels", panel_seconds, 0);
  std::erase_if(rows_, [this](const Row& row) { return row.last_frame + History::capacity < frames_; });
  for (Row& row : rows_) {
    if (row.last_frame == frames_) continue;
    row.cpu.add(0);
    row.gpu.add(0);
  }
}

void Timings::add_row(std::string_view name, double cpu_seconds, double gpu_seconds) {
  auto row = std::ranges::find_if(rows_, [&](const Row& r) { return r.name == name && r.last_frame != frames_; });
  if (row == rows_.end()) row = rows_.insert(row, {.name = std::string(name)});
  row->cpu.add(cpu_seconds);
  row->gpu.add(gpu_seconds);
  row->last_frame = frames_;
}

void Notices::post(Notice::Level level, std::string_view text, bool stays) {
  if (std::ranges::find(shown, text, &Notice::text) != shown.end()) return;
  constexpr std::array<std::string_view, 3> prefixes{"", "warning: ", "error: "};
  gimbal::detail::tell(fmt::format("{}{}", prefixes[static_cast<std::size_t>(level)], text));
  constexpr std::size_t most_shown = 4;
  if (shown.size() == most_shown) shown.erase(shown.begin());
  shown.push_back({level, std::string(text), stays || level == Notice::Level::error});
}

void Notices::age(double seconds) {
  for (Notice& notice : shown) notice.age += seconds;
  std::erase_if(shown, [](const Notice& notice) { return !notice.stays && notice.age > 6; });
}

}  // namespace gimbal::sandbox::detail
