#include "history.hpp"

#include <algorithm>

namespace gimbal::link::recording {

// Neither is written to here, so the system lends their pages only as they fill.
History::History(std::size_t bytes) : capacity_(bytes), ring_(new std::byte[bytes]) { moments_.reserve(most_moments); }

Address History::append(Header header, std::span<const std::byte> payload) {
  const std::size_t size = sizeof header + payload.size();
  while (begin_ < end_ && end_ - begin_ + size > capacity_) drop_oldest_record();

  const Address address = end_;
  if (size > capacity_) {
    fold(header, payload);
    begin_ = end_ += size;
  } else {
    copy_in(std::as_bytes(std::span(&header, 1)));
    copy_in(payload);
  }

  // A moment is lost once a change that came after it has been folded in.
  while (moment_count() > 0 && kept(moments_dropped_).end < begin_) ++moments_dropped_;
  return address;
}

void History::add_moment(const Moment& moment) {
  if (moment_count() == most_moments) ++moments_dropped_;
  if (moments_.size() < most_moments) moments_.emplace_back();
  moments_[static_cast<std::size_t>(moments_added_++ % most_moments)] = {moment, end_};
}

void History::drop_oldest_record() {
  const Header oldest = header(0, begin_);
  payload(oldest, begin_, dropped_payload_);
  fold(oldest, dropped_payload_);
  begin_ += sizeof oldest + oldest.payload_size;
}

void History::fold(const Header& header, std::span<const std::byte> payload) {
  if (header.table_size == 0)
    folded_.erase(header.key);
  else
    apply_record(header, payload, folded_[header.key]);
}

Header History::header(Key key, Address address) const {
  Header found;
  if (address >= begin_) {
    copy_out(address, std::as_writable_bytes(std::span(&found, 1)));
    return found;
  }

  const auto size = static_cast<std::uint32_t>(folded_.at(key).size());
  return {.key = key, .payload_size = size, .table_size = size};
}

void History::payload(const Header& header, Address address, Bytes& out) const {
  out.resize(header.payload_size);
  if (address >= begin_)
    copy_out(address + sizeof header, out);
  else
    out = folded_.at(header.key);
}

void History::copy_in(std::span<const std::byte> bytes) {
  const auto at = static_cast<std::size_t>(end_ % capacity_);
  const std::size_t before_wrap = std::min(bytes.size(), capacity_ - at);
  std::ranges::copy(bytes.first(before_wrap), &ring_[at]);
  std::ranges::copy(bytes.subspan(before_wrap), &ring_[0]);
  end_ += bytes.size();
}

void History::copy_out(Address address, std::span<std::byte> into) const {
  const auto at = static_cast<std::size_t>(address % capacity_);
  const std::size_t before_wrap = std::min(into.size(), capacity_ - at);
  std::copy_n(&ring_[at], before_wrap, into.data());
  std::copy_n(&ring_[0], into.size() - before_wrap, into.data() + before_wrap);
}

}  // namespace gimbal::link::recording
