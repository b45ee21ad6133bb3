// Validates and records dispatches and overrides.
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <cstring>
#include <limits>
#include <numeric>

#include "recording.hpp"

namespace gimbal::hal {

using namespace detail;

namespace {

constexpr std::uint64_t most_indices = std::numeric_limits<std::uint32_t>::max();

/// What the back end binds for a view: the same end, but a start that suits both the API and the element size.
Extent widen(const Extent& view, const Parameter& parameter, const Limits& limits) {
  const std::uint64_t early = view.offset % std::lcm<std::uint64_t>(limits.view_alignment, parameter.size);
  return {view.slot, view.offset - early, view.size + early};
}

void check_view(const Extent& view, const Parameter& parameter, const KernelSource& source, std::uint64_t count,
                const Core& core) {
  const Limits& limits = core.info().limits;
  if (view.offset % parameter.size != 0) {
    fail(ErrorCode::invalid_argument,
         "the view starts at byte {} of {}, which is not a multiple of its {}-byte elements", view.offset,
         view.slot->name(), parameter.size);
  }

  if (parameter.per_item && view.size / parameter.size < count) {
    fail(ErrorCode::out_of_range, "{} items index the view, but it has only {} elements of {}", count,
         view.size / parameter.size, view.slot->name());
  }

  const Extent bound = widen(view, parameter, limits);
  const std::uint64_t limit = std::min(limits.view_bytes, most_indices * parameter.size);
  if (bound.size > limit) {
    fail(
        ErrorCode::limit_exceeded,
        "the view binds {} bytes of {}, but the limit on {} is {} (limits.view_bytes, and 32-bit indices); dispatch it "
        "in parts",
        bound.size, view.slot->name(), core.name(), limit);
  }

  if (!source.native_language.empty() && view.offset % limits.view_alignment != 0) {
    fail(ErrorCode::invalid_argument,
         "a native kernel's view must start at a multiple of {} bytes, not at byte {} of {}", limits.view_alignment,
         view.offset, view.slot->name());
  }
}

/// Fills `state.extents`, which has an empty entry for each plain parameter.
void resolve_views(Recording& state, const KernelSource& source, std::uint64_t count,
                   std::span<const RawArgument> arguments) {
  state.extents.assign(arguments.size(), {});
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = source.parameters[i];
    if (parameter.access == Access::plain) continue;
    try {
      state.extents[i] = state.core->resources().resolve(arguments[i].view);
      check_view(state.extents[i], parameter, source, count, *state.core);
    } catch (const Error& error) {
      fail(error.code(), "kernel '{}', argument '{}': {}", source.name, parameter.name, error.what());
    }
    for (std::size_t j = 0; j < i; ++j) {
      const Parameter& earlier = source.parameters[j];
      if (parameter.access == Access::read && earlier.access == Access::read) continue;
      if (!state.extents[i].overlaps(state.extents[j])) continue;
      fail(ErrorCode::invalid_argument,
           "kernel '{}': arguments '{}' and '{}' overlap in {}, and one is writable; pass views that lie apart",
           source.name, earlier.name, parameter.name, state.extents[i].slot->name());
    }
  }
}

/// Lays out backend::Dispatch::data.
backend::Slice pack_arguments(Recording& state, const KernelSource& source, std::span<const RawArgument> arguments,
                              const backend::Dispatch& dispatch) {
  const std::size_t header_offset = round_up(source.argument_bytes, 16);
  ListBuilder& list = state.edit();
  const backend::Slice slice = list.add_data(header_offset + 16 + 4 * state.touches.size());
  std::byte* const data = list.data(slice);
  const std::array<std::uint32_t, 2> header{dispatch.count, dispatch.first_group};
  std::memcpy(data + header_offset, header.data(), sizeof header);

  std::size_t view = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = source.parameters[i];
    if (parameter.access == Access::plain) {
      std::memcpy(data + parameter.offset, arguments[i].value, parameter.size);
      if (arguments[i].live) state.follow(arguments[i].live, {slice.offset + parameter.offset, parameter.size});
      continue;
    }
    const Extent& extent = state.extents[i];
    const std::uint64_t early_bytes = extent.size == 0 ? 0 : extent.offset - state.touches[view].extent.offset;
    const auto early = static_cast<std::uint32_t>(early_bytes / parameter.size);
    std::memcpy(data + header_offset + 16 + 4 * view++, &early, 4);
  }
  return slice;
}

}  // namespace

void Commands::dispatch_raw(const KernelSource* kernel_source, std::uint64_t count,
                            std::span<const RawArgument> arguments) {
  Recording& state = recording();
  Core& core = *state.core;
  state.require_no_pass("dispatch");
  if (kernel_source == nullptr || kernel_source->parameters.size() != arguments.size())
    fail(ErrorCode::invalid_argument, "the kernel is empty, or its signature is not its source's");

  const KernelSource& source = *kernel_source;
  const Limits& limits = core.info().limits;
  resolve_views(state, source, count, arguments);
  backend::Kernel& kernel = core.kernel(source);

  // The lanes past the last item have indices too, which must not wrap round.
  const std::uint64_t most = source.lanes != 0 ? most_indices : most_indices / kernel.lanes * kernel.lanes;
  // A native kernel cannot be told which share of a split dispatch it has.
  const std::uint64_t limit = source.native_language.empty() ? most : limits.groups;
  if (count > limit)
    fail(ErrorCode::limit_exceeded, "kernel '{}': a dispatch of {} is over the limit of {}", source.name, count, limit);
  if (count == 0) return;

  state.touches.clear();
  state.ranges.clear();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = source.parameters[i];
    if (parameter.access == Access::plain) continue;
    const Extent bound = state.extents[i].size == 0 ? core.spare() : widen(state.extents[i], parameter, limits);
    state.touches.push_back({bound, parameter.access != Access::read});
    state.ranges.push_back(bound.range());
  }
  for (const Touch& touch : state.touches) state.use(*touch.extent.slot, touch.write);

  backend::Dispatch dispatch{&kernel, state.edit().add_views(state.ranges), {}, static_cast<std::uint32_t>(count)};
  const std::uint64_t groups = source.lanes != 0 ? count : divide_up(count, kernel.lanes);
  for (std::uint64_t first = 0; first < groups; first += limits.groups) {
    dispatch.first_group = static_cast<std::uint32_t>(first);
    dispatch.groups = static_cast<std::uint32_t>(std::min<std::uint64_t>(limits.groups, groups - first));
    dispatch.data = pack_arguments(state, source, arguments, dispatch);
    state.edit().add(dispatch, state.touches);
  }
}

std::uint64_t Commands::count_of(Size3 size) {
  const std::uint64_t layer = std::uint64_t{size.x} * size.y;
  if (size.z != 0 && layer > most_indices / size.z)
    fail(ErrorCode::limit_exceeded, "a dispatch of {} x {} x {} is over the limit of {}", size.x, size.y, size.z,
         most_indices);
  return layer * size.z;
}

bool Internals::has_override(const Commands& commands, std::string_view operation,
                             std::span<const std::byte> description) {
  return commands.recording().core->find_override(operation, description) != nullptr;
}

bool Internals::try_override(Commands& commands, std::string_view operation, std::span<const std::byte> description,
                             std::span<const OverrideView> views) {
  Recording& state = commands.recording();
  state.require_no_pass(operation);
  Slot* const slot = state.core->find_override(operation, description);
  if (slot == nullptr) return false;

  state.touches.clear();
  state.ranges.assign(views.size(), {});
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!views[i].view) continue;
    const Touch touch{state.core->resources().resolve(views[i].view), views[i].access != Access::read};
    for (const Touch& earlier : state.touches) {
      if (!(touch.write || earlier.write) || !touch.extent.overlaps(earlier.extent)) continue;
      fail(ErrorCode::invalid_argument, "the views of {} overlap in {}, and one is written; pass views that lie apart",
           operation, touch.extent.slot->name());
    }
    state.touches.push_back(touch);
    state.ranges[i] = touch.extent.range();
  }
  for (const Touch& touch : state.touches) state.use(*touch.extent.slot, touch.write);

  auto* const kernel = static_cast<backend::Kernel*>(slot->object.get());
  if (kernel->has_scratch) state.touches.push_back({{slot, 0, 1}, true});
  ListBuilder& list = state.edit();
  list.add(backend::Dispatch{kernel, list.add_views(state.ranges), {}, 1, 0, 1}, state.touches);
  return true;
}

}  // namespace gimbal::hal
