#include "timeline.hpp"

namespace gimbal::sandbox::detail {

void Timeline::open(const std::string& path, const std::string& other_path) {
  file_ = std::make_unique<link::recording::FileArchive>(path);
  archive_ = file_.get();
  rewind();
  if (other_path.empty()) return;

  other_file_ = std::make_unique<link::recording::FileArchive>(other_path);
  other_ = std::make_unique<link::recording::WorldReplay>(*other_file_);
  difference_ = first_difference(*file_, *other_file_);
}

void Timeline::use_history(const link::recording::Archive* history) {
  archive_ = history;
  player_.reset();
  at_.reset();
}

std::pair<std::uint64_t, std::uint64_t> Timeline::range() const {
  if (!archive_ || archive_->moment_count() == 0) return {};
  return {archive_->moment(0).step, archive_->moment(archive_->moment_count() - 1).step};
}

std::uint64_t Timeline::frame_count() const { return file_->moment(file_->moment_count() - 1).frame; }

void Timeline::go_to(std::size_t moment) {
  const std::size_t last = archive_->moment_count() - 1;
  at_ = std::min(moment, last);
  as_drawn_ = false;
  clock_ = archive_->moment(*at_).time;
  if (!file_ && moment >= last) at_.reset();
}

void Timeline::rewind() { go_to(0); }

void Timeline::seek_step(std::uint64_t step) {
  if (archive_ && archive_->moment_count() > 0) go_to(archive_->find_step(step));
}

bool Timeline::play(double seconds) {
  const double clock = clock_ + seconds;
  std::size_t moment = at_.value_or(0);
  // A float step is not quite a sixtieth, and that must not make a frame miss it.
  while (moment + 1 < archive_->moment_count() && archive_->moment(moment + 1).time <= clock + 1e-4) ++moment;

  go_to(moment);
  clock_ = clock;
  return !file_ || moment + 1 < archive_->moment_count();
}

void Timeline::next_frame() {
  go_to(archive_->find_frame(archive_->moment(at_.value_or(0)).frame + 1));
  as_drawn_ = true;
}

link::recording::Player& Timeline::load(const hal::Device& device) {
  if (!player_) player_ = std::make_unique<link::recording::Player>(*archive_);
  player_->seek(at_.value_or(0), as_drawn_);
  if (std::exchange(particles_version_, player_->particles.version) != player_->particles.version)
    upload_particles(device);

  if (other_) {
    const std::size_t moment = other_file_->find_step(player_->worlds.moment().step);
    other_is_there_ = moment < other_file_->moment_count();
    if (other_is_there_) other_->seek(moment);
  }
  return *player_;
}

void Timeline::upload_particles(const hal::Device& device) {
  player_->scene.particles.clear();
  particle_buffers_.clear();
  const auto upload = [&](const std::vector<float4>& values) {
    particle_buffers_.push_back(
        device.own(device.create_buffer<float4>({.data = values, .label = "recorded particles"})));
    return particle_buffers_.back().view();
  };

  for (const link::recording::StoredParticles& stored : player_->particles.value) {
    if (stored.positions.empty()) continue;
    render::Particles& particles = player_->scene.particles.emplace_back(stored.look);
    particles.positions = upload(stored.positions);
    if (stored.velocities.size() == stored.positions.size()) particles.velocities = upload(stored.velocities);
  }
}

void Timeline::release_device() {
  if (player_) player_->scene.particles.clear();
  particle_buffers_.clear();
  particles_version_.reset();
}

}  // namespace gimbal::sandbox::detail
