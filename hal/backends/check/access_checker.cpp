#include "access_checker.hpp"

#include <fmt/format.h>

namespace gimbal::hal::backend {

using detail::Site;
using detail::Use;

namespace {

constexpr std::uint32_t phase_mask = (1U << 22) - 1;
constexpr std::uint32_t lane_mask = (1U << 10) - 1;

}  // namespace

void AccessChecker::run(const HostKernel& kernel, detail::HostCall call) {
  kernel_ = &kernel;
  lane = all_lanes;
  for (Memory& memory : memories_) release(memory);
  memories_.resize(std::max(memories_.size(), kernel.element_sizes.size()));
  for (std::size_t view = 0; view < kernel.element_sizes.size(); ++view) {
    memories_[view].start = static_cast<const std::byte*>(call.views[view]);
    memories_[view].element_size = kernel.element_sizes[view];
  }

  call.checker = this;
  try {
    kernel.entries.checked(call);
  } catch (const detail::Fault& fault) {
    if (fault.kind == detail::Fault::Kind::division)
      report(ErrorCode::invalid_argument, *fault.site, fmt::format("{} divides an integer by zero", actor(unit, lane)));
    report(ErrorCode::out_of_range, *fault.site,
           fmt::format("index out of range: {} uses index {} of '{}', which has {} elements", actor(unit, lane),
                       fault.index, fault.site->name, fault.count));
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::out_of_memory,
                fmt::format("kernel '{}' writes too much memory to check; use a smaller input", kernel.name));
  }
}

void AccessChecker::begin_shared(std::uint32_t memory, const void* start) {
  if (memory >= memories_.size()) memories_.resize(memory + 1);
  release(memories_[memory]);
  memories_[memory].start = static_cast<const std::byte*>(start);
  memories_[memory].element_size = 0;
}

void AccessChecker::release(Memory& memory) {
  for (Page* page : memory.pages)
    if (page != nullptr) free_pages_.push_back(page);
  memory.pages.clear();
}

AccessChecker::Page* AccessChecker::fresh_page() {
  if (free_pages_.empty()) return pages_.emplace_back(std::make_unique<Page>()).get();
  Page* page = free_pages_.back();
  free_pages_.pop_back();
  page->fill({});
  return page;
}

// Nothing orders two items or groups, nor two lanes of one block.
bool AccessChecker::races(const Visit& earlier) const {
  return earlier.site != nullptr &&
         (earlier.unit != unit || (earlier.phase == (phase & phase_mask) && earlier.lane != (lane & lane_mask)));
}

// Units and lanes run in order, so whatever would race with a later visit also races with the one that is kept.
void AccessChecker::remember(Visit& kept, const Site& site) const {
  if (kept.site == nullptr || (kept.unit == unit && kept.phase != (phase & phase_mask)))
    kept = {&site, unit, phase & phase_mask, lane & lane_mask};
}

void AccessChecker::record(const void* address, std::size_t bytes, Use use, const Site& site) {
  Memory& memory = memories_[site.memory];
  const auto first = static_cast<std::size_t>(static_cast<const std::byte*>(address) - memory.start) / 4;
  const bool writes = use == Use::write || use == Use::update;
  for (std::size_t index = first; index < first + bytes / 4; ++index) {
    if (index / page_words >= memory.pages.size()) memory.pages.resize(index / page_words + 1);
    Page*& page = memory.pages[index / page_words];
    if (page == nullptr) page = fresh_page();
    Word& word = (*page)[index % page_words];

    if (races(word.write)) report_race(word, word.write, use, site, index * 4);
    if (use != Use::read && races(word.read)) report_race(word, word.read, use, site, index * 4);
    if (use != Use::atomic && races(word.atomic)) report_race(word, word.atomic, use, site, index * 4);
    if (memory.element_size == 0 && use != Use::write && word.write.site == nullptr &&
        (!site.padded || index == first)) {
      report(ErrorCode::invalid_argument, site,
             fmt::format("unwritten shared memory: {} reads {} before any lane has written it", actor(unit, lane),
                         place(site, index * 4)));
    }
    remember(writes ? word.write : use == Use::read ? word.read : word.atomic, site);
  }
}

std::string AccessChecker::actor(std::uint32_t of_unit, std::uint32_t of_lane) const {
  if (kernel_->per_item) return fmt::format("item {}", of_unit);
  return of_lane == all_lanes ? fmt::format("group {}", of_unit) : fmt::format("lane {} of group {}", of_lane, of_unit);
}

std::string AccessChecker::place(const Site& site, std::size_t offset) const {
  const std::uint32_t element_size = memories_[site.memory].element_size;
  return element_size == 0 ? fmt::format("'{}' at byte {}", site.name, offset)
                           : fmt::format("{}[{}]", site.name, offset / element_size);
}

void AccessChecker::report(ErrorCode code, const Site& site, const std::string& what) const {
  throw Error(code, fmt::format("{}:{}: in kernel '{}', {}", site.file, site.line, kernel_->name, what));
}

void AccessChecker::report_race(const Word& word, const Visit& earlier, Use use, const Site& site,
                                std::size_t offset) const {
  const char* does = use == Use::read ? "reads" : use == Use::atomic ? "atomically changes" : "writes";
  const char* did = &earlier == &word.read ? "reads" : &earlier == &word.atomic ? "atomically changes" : "writes";
  const bool in_block = earlier.phase % 2 == 1;
  const char* between = kernel_->per_item ? "items" : earlier.unit != unit ? "groups" : "lanes";
  report(
      ErrorCode::invalid_argument, site,
      fmt::format("race between {}: {} {} {}, which {} {} at {}:{}. Move one access to a later {}, or make both atomic",
                  between, actor(unit, lane), does, place(site, offset),
                  actor(earlier.unit, in_block ? earlier.lane : all_lanes), did, earlier.site->file, earlier.site->line,
                  earlier.unit != unit ? "dispatch" : "block"));
}

}  // namespace gimbal::hal::backend
