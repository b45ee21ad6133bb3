#include "checks.hpp"
#include "export_files.hpp"

#include <gimbal/particles/exporter.hpp>
#include <gimbal/support/console.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/paths.hpp>

#include <deque>
#include <future>
#include <map>
#include <set>

namespace gimbal::particles {
namespace {

using Staging = hal::Owned<hal::Buffer<std::uint32_t>>;
constexpr std::size_t most_waiting = 8;

/// Words on the device that become a column: `components` of every `stride`, from `first`.
struct ExportSource {
  detail::ExportColumn column;
  hal::View<std::uint32_t> words;
  std::uint32_t stride = 1;
  std::uint32_t first = 0;
};

ExportSource source_of(std::string name, hal::View<float4> values) {
  return {{.name = std::move(name), .components = 3}, values.as<std::uint32_t>(), 4};
}
ExportSource source_of(std::string name, hal::View<float> values) {
  return {{.name = std::move(name)}, values.as<std::uint32_t>()};
}
ExportSource source_of(std::string name, hal::View<std::uint32_t> values) {
  return {{.name = std::move(name), .whole = true}, values};
}

/// One frame of a series, on its way from the device to the disk.
struct ExportJob {
  std::string name;
  std::vector<double> times;  ///< Of the series so far.
  std::vector<ExportSource> sources;
  std::vector<std::uint32_t> triangles;
  bool counted = false;  ///< The last two sources are a SurfaceMesher's indices and counts.

  std::vector<Staging> copies;
  hal::Ticket ticket{};
  std::shared_future<void> written;
};

/// Names go into file names, XML and a PLY's header.
void check_export_name(std::string_view what, const std::string& name) {
  const auto plain = [](unsigned char c) { return c < 128 && (std::isalnum(c) != 0 || c == '-' || c == '_'); };
  if (name.empty() || !std::ranges::all_of(name, plain))
    fail(ErrorCode::invalid_argument, "export: the name of a {} takes letters, digits, - and _, not \"{}\"", what,
         name);
}

detail::ExportFrame frame_of(const ExportJob& job, std::vector<std::span<const std::uint32_t>> data) {
  detail::ExportFrame frame{.triangles = job.triangles, .is_mesh = !job.triangles.empty(), .seconds = job.times.back()};
  std::size_t slots = data[0].size() / 4;
  if (job.counted) {
    const std::span<const std::uint32_t> counts = data.back();
    detail::require_whole_surface(counts[SurfaceMesher::vertices_needed], slots);
    slots = counts[SurfaceMesher::vertex_count];
    const auto indices = data[data.size() - 2].first(counts[SurfaceMesher::index_count]);
    frame.triangles.assign(indices.begin(), indices.end());
    frame.is_mesh = true;
    data.resize(data.size() - 2);
  }

  std::vector<std::size_t> kept;
  for (std::size_t slot = 0; slot < slots; ++slot) {
    const auto part = [&](std::size_t axis) { return std::bit_cast<float>(data[0][4 * slot + axis]); };
    if (frame.is_mesh || is_alive({part(0), part(1), part(2), 0})) kept.push_back(slot);
  }

  for (std::size_t i = 0; i < data.size(); ++i) {
    const ExportSource& source = job.sources[i];
    detail::ExportColumn& column = frame.columns.emplace_back(source.column);
    column.words.reserve(kept.size() * column.components);
    for (const std::size_t slot : kept)
      for (std::size_t k = 0; k < column.components; ++k)
        column.words.push_back(data[i][slot * source.stride + source.first + k]);
  }
  return frame;
}

void write_text(const std::string& path, const std::string& text) {
  gimbal::detail::write_file(path, std::as_bytes(std::span(text)));
}

}  // namespace

class Exporter::Impl {
public:
  Impl(const hal::Device& on, const std::string& folder) : device(on), folder_(folder + "/") {
    std::error_code error;
    std::filesystem::create_directories(utf8_path(folder), error);
    if (error) fail(ErrorCode::io, "cannot make the folder \"{}\": {}", folder, error.message());
    gimbal::detail::check_destination(folder_ + "export");
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    while (!jobs_.empty()) try {
        advance(0);
      } catch (const std::exception& error) {
        gimbal::detail::tell(fmt::format("error: {}", error.what()));
      }
  }

  void start(ExportJob job, double seconds) {
    check_export_name("series", job.name);
    if (!std::isfinite(seconds)) throw Error(ErrorCode::not_finite, "export: the time is not finite");
    advance(most_waiting - 1);

    hal::Commands commands = device.record();
    for (const ExportSource& source : job.sources)
      commands.copy(source.words, job.copies.emplace_back(staging(device.count(source.words))));
    job.ticket = device.submit(commands);
    times_[job.name].push_back(seconds);
    job.times = times_[job.name];
    jobs_.push_back(std::move(job));
  }

  /// Hands what has arrived to the writers, and waits until no more than `left` are unwritten.
  void advance(std::size_t left) {
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      if (jobs_[i].written.valid()) continue;
      if (i + left >= jobs_.size() && !device.finished(jobs_[i].ticket)) break;
      hand_over(jobs_[i], i > 0 ? jobs_[i - 1].written : std::shared_future<void>());
    }

    const auto is_written = [](const ExportJob& job) {
      return job.written.valid() && job.written.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
    };
    while (jobs_.size() > left || (!jobs_.empty() && is_written(jobs_.front()))) {
      const std::shared_future<void> written = jobs_.front().written;
      written.wait();
      for (Staging& copy : jobs_.front().copies) spare_.emplace(device.count(copy), std::move(copy));
      jobs_.pop_front();
      written.get();
    }
  }

  void warn_of_older_files() const {
    for (const auto& [name, times] : times_)
      if (const std::string next = folder_ + detail::frame_name(name, times.size()) + ".ply";
          gimbal::detail::file_exists(next))
        gimbal::detail::tell(fmt::format("warning: {} and any after it are from an earlier run", next));
  }

  hal::Device device;

private:
  Staging staging(std::uint64_t words) {
    if (auto found = spare_.extract(words)) return std::move(found.mapped());
    return device.own(device.create_buffer<std::uint32_t>({.count = words, .mapped = true, .label = "export"}));
  }

  /// The list of a series is written after its file, and after the lists before it. Where there are no threads, the
  /// work is done when it is waited for.
  void hand_over(ExportJob& job, std::shared_future<void> earlier) {
    std::vector<std::span<const std::uint32_t>> data;
    try {
      for (const Staging& copy : job.copies) data.emplace_back(device.map(copy));
    } catch (...) {
      std::promise<void> failure;
      failure.set_exception(std::current_exception());
      job.written = failure.get_future();
      return;
    }

    job.written = std::async([&job, data, folder = folder_, earlier = std::move(earlier)]() mutable {
      const std::shared_future<void> before = std::move(earlier);
      const detail::ExportFrame frame = frame_of(job, data);
      const std::string stem = folder + detail::frame_name(job.name, job.times.size() - 1);
      write_text(stem + ".vtu", detail::vtu_file(frame));
      write_text(stem + ".ply", detail::ply_file(frame));
      if (before.valid()) before.wait();
      write_text(folder + job.name + ".pvd", detail::pvd_file(job.name, job.times));
    });
  }

  std::string folder_;
  std::map<std::string, std::vector<double>> times_;
  std::multimap<std::uint64_t, Staging> spare_;  ///< By their size.
  std::deque<ExportJob> jobs_;
};

Exporter::Exporter(const hal::Device& device, const std::string& folder)
    : impl_(std::make_unique<Impl>(device, folder)) {}
Exporter::Exporter(Exporter&&) noexcept = default;
Exporter& Exporter::operator=(Exporter&&) noexcept = default;
Exporter::~Exporter() = default;

void Exporter::write(const std::string& name, double seconds, const Fluid& fluid) {
  const ExportSource density{{.name = "density"}, fluid.positions().as<std::uint32_t>(), 4, 3};
  impl_->start({.name = name,
                .sources = {source_of("position", fluid.positions()), source_of("velocity", fluid.velocities()),
                            source_of("pressure", fluid.pressures()), density, source_of("id", fluid.ids()),
                            source_of("liquid", fluid.liquids())}},
               seconds);
}

void Exporter::write(const std::string& name, double seconds, const SurfaceMesher& surface) {
  impl_->start({.name = name,
                .sources = {source_of("position", surface.positions()), source_of("normal", surface.normals()),
                            source_of("indices", surface.indices()), source_of("counts", surface.counts())},
                .counted = true},
               seconds);
}

void Exporter::write(const std::string& name, double seconds, Deformables& deformables) {
  const std::array<ExportField, 2> fields{{{"normal", deformables.normals()}, {"velocity", deformables.velocities()}}};
  write(name, seconds, deformables.positions(), fields, deformables.solver().skin().value_or(Skin{}).triangles);
}

void Exporter::write(const std::string& name, double seconds, hal::View<float4> positions,
                     std::span<const ExportField> fields, std::span<const std::uint32_t> triangles) {
  const std::uint64_t count = impl_->device.count(positions);
  if (triangles.size() % 3 != 0 || std::ranges::any_of(triangles, [&](std::uint32_t i) { return i >= count; }))
    fail(ErrorCode::out_of_range, "export: a triangle takes three of the {} points", count);

  ExportJob job{
      .name = name, .sources = {source_of("position", positions)}, .triangles = {triangles.begin(), triangles.end()}};
  std::set<std::string> names{"position", "x", "y", "z"};
  for (const ExportField& field : fields) {
    check_export_name("field", field.name);
    if (!names.insert(field.name).second) fail(ErrorCode::invalid_argument, "export: the name {} is taken", field.name);
    job.sources.push_back(std::visit([&](auto values) { return source_of(field.name, values); }, field.values));
    if (impl_->device.count(job.sources.back().words) < count * job.sources.back().stride)
      fail(ErrorCode::out_of_range, "export: the field {} has too few values for {} points", field.name, count);
  }
  impl_->start(std::move(job), seconds);
}

void Exporter::finish() {
  impl_->advance(0);
  impl_->warn_of_older_files();
}

}  // namespace gimbal::particles
