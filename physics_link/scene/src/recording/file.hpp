#pragma once

#include "tables.hpp"

#include <fstream>
#include <string>

namespace gimbal::link::recording {

inline constexpr std::uint32_t format_version = 1;

/// Fills in both of a header's checks.
void seal(Header& header, std::span<const std::byte> payload);

/// Writes straight to the file's own name, a moment at a time, so that a crash leaves all up to the last moment. A file
/// that was there is kept as PATH.previous until `finish`.
class FileWriter final : public Sink {
public:
  explicit FileWriter(std::string path);

  Address append(Header header, std::span<const std::byte> payload) override;
  void add_moment(const Moment& moment) override;
  /// Marks the recording as whole.
  void finish();
  const std::string& path() const { return path_; }

private:
  void write(std::span<const std::byte> bytes);
  void check_stream() const;

  std::string path_;
  std::string previous_path_;
  std::ofstream stream_;
  Address size_ = 0;
};

/// A recording on disk. Opening it reads the headers, and holds no payload in memory.
class FileArchive final : public Archive {
public:
  /// Throws if it is no recording, is of a later version, is damaged, or has no whole moment.
  explicit FileArchive(std::string path);

  std::string name() const override { return path_; }
  std::size_t moment_count() const override { return moments_.size(); }
  Moment moment(std::size_t index) const override { return moments_.at(index); }
  Header header(Key key, Address address) const override;
  void payload(const Header& header, Address address, Bytes& out) const override;

  /// Whether its writer never finished it.
  bool cut_short() const { return cut_short_; }

private:
  void check_signature() const;
  void find_moments();
  void add_moment(std::span<const std::byte> payload, Address address);
  bool read(Address address, std::span<std::byte> into) const;
  bool ends_by(Address address) const;

  std::string path_;
  mutable std::ifstream stream_;
  Address size_ = 0;
  std::vector<Moment> moments_;
  bool cut_short_ = true;
};

}  // namespace gimbal::link::recording
