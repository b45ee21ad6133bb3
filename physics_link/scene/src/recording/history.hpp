#pragma once

#include "tables.hpp"

#include <memory>

namespace gimbal::link::recording {

/// The latest moments, in a ring of memory. A record that falls out of the ring is folded into one copy of its table,
/// which later records may still lean on.
class History final : public Sink, public Archive {
public:
  /// It keeps at most this many moments, however little they change: 18 minutes at 60 a second.
  static constexpr std::size_t most_moments = 65536;

  explicit History(std::size_t bytes);

  Address append(Header header, std::span<const std::byte> payload) override;
  void add_moment(const Moment& moment) override;

  std::string name() const override { return "the history"; }
  std::size_t moment_count() const override { return static_cast<std::size_t>(moments_added_ - moments_dropped_); }
  Moment moment(std::size_t index) const override { return kept(moments_dropped_ + index).moment; }
  Header header(Key key, Address address) const override;
  void payload(const Header& header, Address address, Bytes& out) const override;

private:
  struct KeptMoment {
    Moment moment;
    Address end = 0;  ///< Of the records before it.
  };

  const KeptMoment& kept(std::uint64_t number) const {
    return moments_[static_cast<std::size_t>(number % most_moments)];
  }
  void drop_oldest_record();
  void fold(const Header& header, std::span<const std::byte> payload);
  void copy_in(std::span<const std::byte> bytes);
  void copy_out(Address address, std::span<std::byte> into) const;

  std::size_t capacity_;
  std::unique_ptr<std::byte[]> ring_;
  Address begin_ = 1;
  Address end_ = 1;
  std::map<Key, Bytes> folded_;
  Bytes dropped_payload_;
  std::vector<KeptMoment> moments_;
  std::uint64_t moments_added_ = 0;
  std::uint64_t moments_dropped_ = 0;
};

}  // namespace gimbal::link::recording
