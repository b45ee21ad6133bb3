#pragma once

#include <gimbal/hal/error.hpp>

#include <cstdint>
#include <map>
#include <span>
#include <vector>

// A recording is a row of moments, and each moment is a set of tables: the poses of a world, a mesh, the camera. A
// table is written only when it changes, and then as the words that differ, in a record that points to the one before.
// Such a chain is kept short by writing the table whole again, so reading any moment costs the same. docs/recordings.md
// has the layout. The numbers here are stored.
namespace gimbal::link::recording {

using Bytes = std::vector<std::byte>;
/// Where a record starts. 0 is nowhere.
using Address = std::uint64_t;

enum class Kind : std::uint8_t {
  moment = 1,
  end = 2,
  directory = 3,
  about = 4,
  // One of each for a world.
  bodies = 16,
  poses = 17,
  pushes = 18,
  sleep = 19,
  points = 20,
  details = 21,
  contacts = 22,
  layers = 23,
  // One for each of them.
  geometry = 32,
  mesh = 33,
  vertices = 34,
  texture = 35,
  // One for the scene.
  materials = 48,
  instances = 49,
  free_poses = 50,
  joints = 51,
  light = 52,
  sky_image = 53,
  camera = 54,
  sprites = 55,
  debug = 56,
  particles = 57,
  figures = 58,
  lamps = 59,
  material_maps = 60,
};

/// Names a table: its kind in the top byte, then which one of that kind it is.
using Key = std::uint32_t;
inline constexpr std::uint32_t most_tables_of_a_kind = 1U << 24;
constexpr Key key_of(Kind kind, std::size_t index = 0) {
  return static_cast<Key>(kind) << 24 | static_cast<Key>(index);
}

inline constexpr std::uint32_t largest_table = 1U << 30;
inline constexpr std::uint32_t longest_chain = 1024;

/// What comes before each record's payload.
struct Header {
  Key key = 0;
  std::uint32_t payload_size = 0;
  Address previous = 0;  ///< The record that this one changes, or 0 if the payload is the whole table.
  std::uint32_t table_size = 0;
  std::uint32_t reserved = 0;
  std::uint32_t payload_check = 0;
  std::uint32_t header_check = 0;  ///< Of the fields above.
};

/// The state after a step, or in a frame, or both.
struct Moment {
  std::uint64_t step = 0;   ///< How many had been taken.
  std::uint64_t frame = 0;  ///< How many had been drawn, with this one.
  double time = 0;
  Address directory = 0;
  float blend = 1;  ///< How far from the step before to this one the bodies were drawn.
  std::uint32_t drawn = 0;
};

/// One line of the table that lists a moment's tables, in the order of their keys.
struct DirectoryEntry {
  Key key = 0;
  std::uint32_t reserved = 0;
  Address address = 0;
};

/// Where records go.
class Sink {
public:
  virtual ~Sink() = default;
  virtual Address append(Header header, std::span<const std::byte> payload) = 0;
  virtual void add_moment(const Moment& moment) = 0;
};

/// Where they come from.
class Archive {
public:
  virtual ~Archive() = default;

  /// For messages.
  virtual std::string name() const = 0;
  virtual std::size_t moment_count() const = 0;
  virtual Moment moment(std::size_t index) const = 0;
  virtual Header header(Key key, Address address) const = 0;
  virtual void payload(const Header& header, Address address, Bytes& out) const = 0;

  /// The first moment at or after a step, or else `moment_count()`.
  std::size_t find_step(std::uint64_t step) const;
  /// The same for a frame.
  std::size_t find_frame(std::uint64_t frame) const;
  [[noreturn]] void refuse(std::string_view cause) const;
};

/// Brings a table from the state before a record to the state after it. Returns false if the record cannot be right.
bool apply_record(const Header& header, std::span<const std::byte> payload, Bytes& table);

/// Writes the tables that changed.
class TableWriter {
public:
  explicit TableWriter(Sink& sink) : sink_(sink) {}

  /// The size must be a multiple of 4. An empty table is no table.
  void put(Key key, std::span<const std::byte> contents);
  /// Ends a moment, which keeps all tables that were not put again.
  void commit(Moment moment);
  /// Removes every table.
  void clear();

private:
  struct Written {
    Bytes contents;
    Address address = 0;
    std::uint32_t chain_length = 0;
    std::uint64_t chain_bytes = 0;
  };

  void write(Key key, std::span<const std::byte> contents, Written& table);

  Sink& sink_;
  std::map<Key, Written> tables_;
  Written directory_;
  std::vector<DirectoryEntry> entries_;
  Bytes delta_;
};

/// Reads the tables of one moment as they are asked for. Going on to the next moment reads only what changed.
class TableReader {
public:
  explicit TableReader(const Archive& archive) : archive_(archive) {}

  void seek(std::size_t moment);
  /// Changes whenever the table does, and is 0 if there is none.
  Address version(Key key) const;
  /// Valid until the next seek.
  std::span<const std::byte> table(Key key);
  std::span<const DirectoryEntry> entries(Kind kind) const;
  const Archive& archive() const { return archive_; }

private:
  struct Read {
    Bytes contents;
    Address address = 0;
  };

  void read(Key key, Address address, Read& table);

  const Archive& archive_;
  std::map<Key, Read> tables_;
  Read directory_;
  std::vector<DirectoryEntry> entries_;
  std::vector<std::pair<Address, Header>> chain_;
  Bytes payload_;
};

}  // namespace gimbal::link::recording
