#pragma once

#include "host_device.hpp"

#include <gimbal/hal/detail/host_check.hpp>

namespace gimbal::hal::backend {

/// Runs checked entries, and remembers for each word of writable memory who has read, written and atomically changed
/// it.
class AccessChecker final : public detail::Checker {
public:
  /// Throws an Error at the first fault.
  void run(const HostKernel& kernel, detail::HostCall call);

private:
  struct Visit {
    const detail::Site* site = nullptr;  ///< Null if there has been none.
    std::uint32_t unit = 0;
    std::uint32_t phase : 22 = 0;
    std::uint32_t lane : 10 = 0;
  };

  /// Of each kind, the earliest visit that a later one could race with.
  struct Word {
    Visit read;
    Visit write;
    Visit atomic;
  };

  static constexpr std::size_t page_words = 64;
  using Page = std::array<Word, page_words>;

  struct Memory {
    const std::byte* start = nullptr;
    std::uint32_t element_size = 0;  ///< 0 for shared memory.
    std::vector<Page*> pages;        ///< Null until touched.
  };

  void begin_shared(std::uint32_t memory, const void* start) override;
  void record(const void* address, std::size_t bytes, detail::Use use, const detail::Site& site) override;
  Page* fresh_page();
  void release(Memory& memory);
  bool races(const Visit& earlier) const;
  void remember(Visit& kept, const detail::Site& site) const;

  std::string actor(std::uint32_t of_unit, std::uint32_t of_lane) const;
  std::string place(const detail::Site& site, std::size_t offset) const;
  [[noreturn]] void report(ErrorCode code, const detail::Site& site, const std::string& what) const;
  [[noreturn]] void report_race(const Word& word, const Visit& earlier, detail::Use use, const detail::Site& site,
                                std::size_t offset) const;

  const HostKernel* kernel_ = nullptr;
  std::vector<Memory> memories_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<Page*> free_pages_;
};

}  // namespace gimbal::hal::backend
