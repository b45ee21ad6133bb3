#include "file.hpp"

#include <gimbal/physics_link/link.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/paths.hpp>

#include <cstring>

namespace gimbal::link::recording {
namespace {

struct Signature {
  std::array<char, 8> magic{'G', 'I', 'M', 'B', 'A', 'L', 'R', 'C'};
  std::uint32_t version = format_version;
  std::uint32_t reserved = 0;
};

/// Payloads this near the start are checked on opening, and the rest as they are read.
constexpr Address checked_on_opening = Address{256} << 20;

template <class T> std::span<const std::byte> bytes_in(const T& value) { return std::as_bytes(std::span(&value, 1)); }
template <class T> std::span<std::byte> room_in(T& value) { return std::as_writable_bytes(std::span(&value, 1)); }

/// Four sums side by side, since each step of one has to wait for the last.
std::uint32_t check_of(std::span<const std::byte> bytes) {
  std::array<std::uint64_t, 4> sums{bytes.size()};
  const auto add = [&](const std::byte* from, std::size_t size) {
    std::array<std::uint64_t, 4> words{};
    std::memcpy(words.data(), from, size);
    sums = {stamp(sums[0], words[0]), stamp(sums[1], words[1]), stamp(sums[2], words[2]), stamp(sums[3], words[3])};
  };
  for (; bytes.size() >= sizeof sums; bytes = bytes.subspan(sizeof sums)) add(bytes.data(), sizeof sums);
  if (!bytes.empty()) add(bytes.data(), bytes.size());
  return static_cast<std::uint32_t>(stamp(stamp(stamp(stamp(0, sums[0]), sums[1]), sums[2]), sums[3]) >> 32);
}

std::uint32_t check_of(const Header& header) {
  return check_of(bytes_in(header).first(offsetof(Header, header_check)));
}

}  // namespace

void seal(Header& header, std::span<const std::byte> payload) {
  header.payload_check = check_of(payload);
  header.header_check = check_of(header);
}

FileWriter::FileWriter(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw Error(ErrorCode::invalid_argument, "a recording needs a file name");
  gimbal::detail::check_destination(path_);

  // Through a symbolic link, it is the file at the far end that is set aside.
  std::error_code error;
  const std::filesystem::path target = std::filesystem::canonical(utf8_path(path_), error);
  if (!error && std::filesystem::is_regular_file(target, error)) {
    previous_path_ = utf8_text(target) + ".previous";
    for (int number = 2; gimbal::detail::file_exists(previous_path_); ++number)
      previous_path_ = fmt::format("{}.previous{}", utf8_text(target), number);
    std::filesystem::rename(target, utf8_path(previous_path_), error);
    if (error) fail(ErrorCode::io, "cannot write {}: {}", path_, error.message());
  }

  stream_.open(utf8_path(path_), std::ios::binary);
  write(bytes_in(Signature{}));
}

void FileWriter::check_stream() const {
  if (!stream_) fail(ErrorCode::io, "cannot write {}: {}", path_, std::generic_category().message(errno));
}

void FileWriter::write(std::span<const std::byte> bytes) {
  stream_.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  check_stream();
  size_ += bytes.size();
}

Address FileWriter::append(Header header, std::span<const std::byte> payload) {
  const Address address = size_;
  seal(header, payload);
  write(bytes_in(header));
  write(payload);
  return address;
}

void FileWriter::add_moment(const Moment& moment) {
  append({.key = key_of(Kind::moment), .payload_size = sizeof moment}, bytes_in(moment));
  stream_.flush();
  check_stream();
}

void FileWriter::finish() {
  append({.key = key_of(Kind::end)}, {});
  stream_.close();
  check_stream();

  std::error_code ignored;
  if (!previous_path_.empty()) std::filesystem::remove(utf8_path(previous_path_), ignored);
}

FileArchive::FileArchive(std::string path) : path_(std::move(path)) {
  std::error_code error;
  size_ = std::filesystem::file_size(utf8_path(path_), error);
  if (error) fail(ErrorCode::io, "cannot read {}: {}", path_, error.message());
  stream_.rdbuf()->pubsetbuf(nullptr, 0);  // Reads jump about.
  stream_.open(utf8_path(path_), std::ios::binary);
  if (!stream_) fail(ErrorCode::io, "cannot read {}: {}", path_, std::generic_category().message(errno));

  check_signature();
  find_moments();
  if (moments_.empty()) fail(ErrorCode::bad_file, "{} ends before its first step", path_);
}

bool FileArchive::read(Address address, std::span<std::byte> into) const {
  if (address > size_ || into.size() > size_ - address) return false;
  stream_.clear();
  stream_.seekg(static_cast<std::streamoff>(address));
  if (!stream_.read(reinterpret_cast<char*>(into.data()), static_cast<std::streamsize>(into.size())))
    fail(ErrorCode::io, "cannot read {} at byte {}", path_, address);
  return true;
}

void FileArchive::check_signature() const {
  Signature found;
  if (!read(0, room_in(found)) || found.magic != Signature{}.magic)
    fail(ErrorCode::bad_file, "{} is not a Gimbal recording", path_);
  if (found.version != format_version)
    fail(ErrorCode::bad_file, "{} is a recording of format {}, and this Gimbal reads format {}", path_, found.version,
         format_version);
}

/// Whether nothing was written from here on. After a power cut, a file may end in zeros.
bool FileArchive::ends_by(Address address) const {
  const auto is_blank = [this](Address at) {
    std::array<std::byte, sizeof(Header)> bytes{};
    read(at, std::span(bytes).first(static_cast<std::size_t>(std::min<Address>(bytes.size(), size_ - at))));
    return bytes == decltype(bytes){};
  };
  return address >= size_ || (is_blank(address) && is_blank(std::max(address, size_ - sizeof(Header))));
}

void FileArchive::find_moments() {
  Bytes bytes;
  Header found;
  for (Address at = sizeof(Signature); read(at, room_in(found)); at += sizeof found + found.payload_size) {
    if (found.header_check != check_of(found)) {
      if (at + sizeof found < size_ ? ends_by(at + sizeof found) : ends_by(at)) return;
      refuse(fmt::format("the record at byte {} fails its check", at));
    }
    if (found.payload_size > largest_table || found.table_size > largest_table)
      fail(ErrorCode::limit_exceeded, "{} has a record of more than 1 GiB, which is the limit", path_);

    const Address next = at + sizeof found + found.payload_size;
    if (next > size_) return;
    if (found.key == key_of(Kind::end)) {
      cut_short_ = false;
      return;
    }

    const bool is_moment = found.key == key_of(Kind::moment);
    if (!is_moment && next > checked_on_opening) continue;
    bytes.resize(found.payload_size);
    read(at + sizeof found, bytes);
    if (check_of(bytes) != found.payload_check) {
      if (ends_by(next)) return;
      refuse(fmt::format("the record at byte {} fails its check", at));
    }
    if (is_moment) add_moment(bytes, at);
  }
}

void FileArchive::add_moment(std::span<const std::byte> payload, Address address) {
  Moment moment;
  const Moment last = moments_.empty() ? Moment{} : moments_.back();
  if (payload.size() == sizeof moment) std::memcpy(&moment, payload.data(), sizeof moment);

  const bool follows = moment.step - last.step <= 1 && moment.drawn <= 1 && moment.frame == last.frame + moment.drawn;
  if (payload.size() != sizeof moment || !follows || !(moment.blend >= 0 && moment.blend <= 1) ||
      !std::isfinite(moment.time))
    refuse(fmt::format("the step at byte {} does not follow the one before", address));
  moments_.push_back(moment);
}

Header FileArchive::header(Key key, Address address) const {
  Header found;
  const bool sound = read(address, room_in(found)) && found.header_check == check_of(found);
  if (!sound || found.key != key || found.previous >= address ||
      found.payload_size > std::min<Address>(size_ - address, largest_table))
    refuse(fmt::format("there is no such table at byte {}", address));
  return found;
}

void FileArchive::payload(const Header& header, Address address, Bytes& out) const {
  out.resize(header.payload_size);
  if (!read(address + sizeof header, out) || check_of(out) != header.payload_check)
    refuse(fmt::format("the record at byte {} fails its check", address));
}

}  // namespace gimbal::link::recording
