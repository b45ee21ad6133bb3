#include "tables.hpp"

#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace gimbal::link::recording {
namespace {

static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(Header) == 32 && sizeof(Moment) == 40 && sizeof(DirectoryEntry) == 16);

constexpr std::size_t word_size = 4;

/// A delta is a row of these, each followed by its words.
struct WordRun {
  std::uint16_t skipped = 0;
  std::uint16_t changed = 0;
};

/// Returns false, as soon as that is clear, if the delta would save too little.
bool find_delta(std::span<const std::byte> before, std::span<const std::byte> now, Bytes& delta) {
  const std::size_t words = now.size() / word_size;
  const std::size_t common = std::min(words, before.size() / word_size);
  const auto same = [&](std::size_t at, std::size_t count) {
    return at + count <= common && std::memcmp(&before[at * word_size], &now[at * word_size], count * word_size) == 0;
  };

  // When everything moves, a few samples spare a walk through it all.
  constexpr std::size_t samples = 61;
  std::size_t unchanged = 0;
  for (std::size_t i = 0; i < samples; ++i) unchanged += same(i * (words / samples), 2) ? 1 : 0;
  if (words >= 16 * samples && unchanged == 0) return false;

  delta.clear();
  delta.reserve(now.size());
  for (std::size_t at = 0; at < words;) {
    const std::size_t start = at, farthest = at + UINT16_MAX;
    while (at + 8 <= farthest && same(at, 8)) at += 8;
    while (at < farthest && same(at, 1)) ++at;
    if (at == words) break;

    // One word that is the same costs no more than a new run would.
    const std::size_t first = at, last = std::min(words, first + UINT16_MAX);
    while (at < last && !same(at, 2)) ++at;

    const WordRun run{static_cast<std::uint16_t>(first - start), static_cast<std::uint16_t>(at - first)};
    const std::span<const std::byte> counts = std::as_bytes(std::span(&run, 1));
    const std::span<const std::byte> changed = now.subspan(first * word_size, (at - first) * word_size);
    if (delta.size() + counts.size() + changed.size() > now.size() - now.size() / 8) return false;
    delta.insert(delta.end(), counts.begin(), counts.end());
    delta.insert(delta.end(), changed.begin(), changed.end());
  }
  return true;
}

template <class Before> std::size_t first_moment_not(const Archive& archive, const Before& before) {
  std::size_t low = 0, high = archive.moment_count();
  while (low < high) {
    const std::size_t middle = (low + high) / 2;
    if (before(archive.moment(middle)))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

}  // namespace

std::size_t Archive::find_step(std::uint64_t step) const {
  return first_moment_not(*this, [=](const Moment& moment) { return moment.step < step; });
}

std::size_t Archive::find_frame(std::uint64_t frame) const {
  return first_moment_not(*this, [=](const Moment& moment) { return moment.frame < frame; });
}

void Archive::refuse(std::string_view cause) const { fail(ErrorCode::bad_file, "{} is damaged: {}", name(), cause); }

bool apply_record(const Header& header, std::span<const std::byte> payload, Bytes& table) {
  if (header.previous == 0) {
    table.assign(payload.begin(), payload.end());
    return header.table_size == payload.size();
  }

  // A table grows only by words that the record holds, so a small file cannot ask for much memory.
  if (header.table_size > table.size() + payload.size()) return false;
  table.resize(header.table_size);
  for (std::size_t at = 0; !payload.empty();) {
    WordRun run;
    if (payload.size() < sizeof run) return false;
    std::memcpy(&run, payload.data(), sizeof run);
    payload = payload.subspan(sizeof run);

    const std::size_t size = run.changed * word_size;
    at += run.skipped * word_size;
    if (size > payload.size() || at + size > table.size()) return false;
    std::copy_n(payload.data(), size, table.data() + at);
    payload = payload.subspan(size);
    at += size;
  }
  return true;
}

void TableWriter::put(Key key, std::span<const std::byte> contents) {
  if (!contents.empty()) return write(key, contents, tables_[key]);
  if (tables_.erase(key) > 0) sink_.append({.key = key}, {});  // So that a history can free it.
}

void TableWriter::write(Key key, std::span<const std::byte> contents, Written& table) {
  if (contents.size() > largest_table)
    fail(ErrorCode::limit_exceeded, "cannot record a mesh, a texture or a world of {} bytes: the limit is 1 GiB",
         contents.size());
  if (contents.size() == table.contents.size() &&
      (contents.empty() || std::memcmp(contents.data(), table.contents.data(), contents.size()) == 0))
    return;

  const bool may_chain =
      table.address != 0 && table.chain_length < longest_chain && table.chain_bytes < 8 * contents.size() + 4096;
  const bool chained = may_chain && find_delta(table.contents, contents, delta_);
  const std::span<const std::byte> payload = chained ? delta_ : contents;
  table.address = sink_.append({.key = key,
                                .payload_size = static_cast<std::uint32_t>(payload.size()),
                                .previous = chained ? table.address : 0,
                                .table_size = static_cast<std::uint32_t>(contents.size())},
                               payload);

  table.chain_length = chained ? table.chain_length + 1 : 0;
  table.chain_bytes = chained ? table.chain_bytes + sizeof(Header) + payload.size() : 0;
  table.contents.resize(contents.size());
  std::ranges::copy(contents, table.contents.begin());
}

void TableWriter::commit(Moment moment) {
  entries_.clear();
  for (const auto& [key, table] : tables_) entries_.push_back({.key = key, .address = table.address});
  write(key_of(Kind::directory), std::as_bytes(std::span(entries_)), directory_);

  moment.directory = directory_.address;
  sink_.add_moment(moment);
}

void TableWriter::clear() {
  while (!tables_.empty()) put(tables_.begin()->first, {});
}

void TableReader::seek(std::size_t moment) {
  read(key_of(Kind::directory), archive_.moment(moment).directory, directory_);
  entries_.resize(directory_.contents.size() / sizeof(DirectoryEntry));
  std::copy_n(directory_.contents.data(), entries_.size() * sizeof(DirectoryEntry),
              reinterpret_cast<std::byte*>(entries_.data()));
  if (std::ranges::adjacent_find(entries_, std::greater_equal(), &DirectoryEntry::key) != entries_.end())
    archive_.refuse("a list of tables is out of order");

  std::erase_if(tables_, [this](const auto& table) { return version(table.first) == 0; });
}

Address TableReader::version(Key key) const {
  const auto found = std::ranges::lower_bound(entries_, key, {}, &DirectoryEntry::key);
  return found != entries_.end() && found->key == key ? found->address : 0;
}

std::span<const DirectoryEntry> TableReader::entries(Kind kind) const {
  return {std::ranges::lower_bound(entries_, key_of(kind), {}, &DirectoryEntry::key),
          std::ranges::lower_bound(entries_, key_of(kind) + most_tables_of_a_kind, {}, &DirectoryEntry::key)};
}

std::span<const std::byte> TableReader::table(Key key) {
  const Address address = version(key);
  if (address == 0) return {};
  Read& table = tables_[key];
  read(key, address, table);
  return table.contents;
}

void TableReader::read(Key key, Address address, Read& table) {
  if (address == 0) table = {};
  chain_.clear();
  for (Address at = address; at != 0 && at != table.address; at = chain_.back().second.previous) {
    if (chain_.size() > longest_chain) archive_.refuse("a chain of changes has no start");
    chain_.emplace_back(at, archive_.header(key, at));
  }

  table.address = 0;  // In case a record is refused.
  for (; !chain_.empty(); chain_.pop_back()) {
    const auto& [at, header] = chain_.back();
    archive_.payload(header, at, payload_);
    if (!apply_record(header, payload_, table.contents)) archive_.refuse("a change does not fit its table");
  }
  table.address = address;
}

}  // namespace gimbal::link::recording
