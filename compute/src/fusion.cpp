#include "fusion.hpp"

#include "storage.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

namespace gimbal::compute::detail {
namespace {

// Past these, a larger kernel saves little traffic and costs registers and compile time.
constexpr std::uint32_t most_views = 16;
constexpr std::uint32_t most_argument_bytes = 512;
constexpr std::size_t most_instructions = 512;

Addressing addressing_of(const Region& region) {
  if (region.dense()) return Addressing::dense;
  return region.row_stride == 0 && region.column_stride == 0 ? Addressing::single : Addressing::strided;
}

bool is_strided(const Region& region) { return addressing_of(region) == Addressing::strided; }

bool allows_vectors(const Region& region) {
  return addressing_of(region) == Addressing::single || (region.format.size == 4 && vector_bytes(region));
}

void choose_item_shape(Program& program, const hal::DeviceInfo& device, std::span<const Region> regions) {
  const std::uint64_t count = regions[0].size();
  program.width = 1;
  program.runs = 1;
  if (device.kind == hal::DeviceKind::cpu) {
    // A processor hands out items in short slices, which should still fill a block of its vector loops.
    if (count >= 64) program.runs = 8;
  } else if (count >= 1U << 18) {
    // One word a lane keeps too few loads in flight to fill a GPU's memory bus, but small arrays need the lanes.
    if (std::ranges::all_of(regions, allows_vectors)) {
      program.width = 4;
    } else {
      program.runs = 2;
    }
  }
}

bool needs_rows(const Instruction& instruction) {
  return instruction.op == Op::row_index || instruction.op == Op::column_index;
}

bool clash(const Region& a, const Region& b) { return overlap(a, b) && !same_elements(a, b); }

}  // namespace

std::uint32_t Bindings::add(const Region& region) {
  const auto found = std::ranges::find_if(regions, [&](const Region& other) { return same_elements(region, other); });
  if (found != regions.end()) return narrow(found - regions.begin());
  regions.push_back(region);
  return narrow(regions.size() - 1);
}

std::uint32_t Bindings::add(const NodePointer& scalar) {
  // Equal numbers stay apart, or the kernel would depend on their values.
  const auto found = std::ranges::find_if(scalars, [&](const NodePointer& other) {
    return other == scalar || (scalar->live && other->live == scalar->live);
  });
  if (found != scalars.end()) return narrow(found - scalars.begin());
  scalars.push_back(scalar);
  return narrow(scalars.size() - 1);
}

void Bindings::add(const Bindings& other) {
  for (const Region& region : other.regions) add(region);
  for (const NodePointer& scalar : other.scalars) add(scalar);
}

bool Bindings::fit(const hal::Limits& limits, bool spare_view) const {
  const std::size_t views = regions.size() + (spare_view ? 1 : 0);
  std::size_t bytes = sizeof(Launch);
  // Cutting one strided view at the end of a piece can make all the others strided.
  if (spare_view || std::ranges::any_of(regions, is_strided)) bytes += views * 8;
  for (const NodePointer& scalar : scalars) bytes += size_of(scalar->type) == 8 ? 12 : 4;  // With padding.
  return views <= std::min(limits.views, most_views) && bytes <= std::min(limits.argument_bytes, most_argument_bytes);
}

Region fitted(const Region& operand, const Region& target) {
  // An array and a single column of its size can mean only one thing.
  const bool turn = operand.matrix != target.matrix && operand.rows == target.columns &&
                    operand.columns == target.rows && (operand.rows == 1 || operand.columns == 1);
  const Region source = turn ? operand.transposed() : operand;
  if ((source.rows != 1 && source.rows != target.rows) || (source.columns != 1 && source.columns != target.columns))
    fail(ErrorCode::invalid_argument,
         "assign: {} does not match the target, {}. An operand needs the target's shape, or one row "
         "or column of it, or one element",
         describe(operand), describe(target));
  return stretched(source, target.rows, target.columns);
}

bool Fusion::can_join(const Region& target, const Bindings& reads) const {
  if (program_.views.empty()) return true;
  const Region& shape = bindings_.regions[0];
  if (shape.rows != target.rows || shape.columns != target.columns) return false;
  if (program_.instructions.size() > most_instructions) return false;
  for (std::size_t i = 0; i < program_.views.size(); ++i) {
    const auto clashes = [&](const Region& region) { return clash(region, bindings_.regions[i]); };
    if (clashes(target) || (program_.views[i].stored != no_value && std::ranges::any_of(reads.regions, clashes)))
      return false;
  }

  Bindings joined = bindings_;
  joined.add(reads);
  joined.add(target);
  return joined.fit(commands_.device().info().limits);
}

void Fusion::add(const Statement& statement, const Bindings& reads) {
  if (!can_join(statement.target, reads)) flush();
  Values values;
  const std::uint32_t value = lower(statement.value, statement.target, values);
  const std::uint32_t view = bind(statement.target);
  program_.views[view].stored = value;
}

std::uint32_t Fusion::bind(const Region& region) {
  const std::uint32_t view = bindings_.add(region);
  if (view == program_.views.size()) program_.views.push_back({.type = region.format.type});
  return view;
}

std::uint32_t Fusion::lower(const NodePointer& node, const Region& target, Values& values) {
  if (const auto found = values.find(node.get()); found != values.end()) return found->second;
  Instruction instruction{.op = node->op, .type = node->type};
  if (node->op == Op::load) {
    instruction.source = bind(fitted(node->region, target));
    ProgramView& view = program_.views[instruction.source];
    if (view.stored != no_value) return view.stored;
    view.loaded = true;
  } else if (node->op == Op::scalar) {
    instruction.source = bindings_.add(node);
    if (instruction.source == program_.scalars.size()) program_.scalars.push_back(node->type);
  }
  for (std::size_t i = 0; i < 3 && node->inputs[i]; ++i) instruction.inputs[i] = lower(node->inputs[i], target, values);
  return values[node.get()] = emit(instruction);
}

std::uint32_t Fusion::emit(const Instruction& instruction) {
  const auto [entry, added] = emitted_.emplace(instruction, narrow(program_.instructions.size()));
  if (added) program_.instructions.push_back(instruction);
  return entry->second;
}

void Fusion::flush() {
  if (program_.views.empty()) return;
  std::vector<Region>& regions = bindings_.regions;
  if (std::ranges::none_of(regions, is_strided) && std::ranges::none_of(program_.instructions, needs_rows))
    for (Region& region : regions) region = region.dense() ? region.flat() : stretched(region, 1, region.size());

  for (const Tile& tile : tiles_of(regions)) {
    std::vector<Region> parts;
    parts.reserve(regions.size());
    for (const Region& region : regions) parts.push_back(block(region, tile));
    dispatch(parts, {.count = narrow(tile.rows * tile.columns),
                     .columns = narrow(tile.columns),
                     .first_row = narrow(tile.row),
                     .first_column = narrow(tile.column),
                     .first_element = narrow(tile.row * regions[0].columns + tile.column),
                     .width = narrow(regions[0].columns)});
  }

  bindings_ = {};
  program_ = {};
  emitted_.clear();
}

void Fusion::dispatch(std::span<const Region> regions, Launch launch) {
  choose_item_shape(program_, commands_.device().info(), regions);
  std::vector<hal::detail::RawArgument> arguments;
  std::vector<std::uint32_t> strides;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    program_.views[i].addressing = addressing_of(regions[i]);
    arguments.push_back({.view = program_.has_vectors(i) ? vector_bytes(regions[i]) : regions[i].bytes()});
    if (is_strided(regions[i]))
      strides.insert(strides.end(), {narrow(regions[i].row_stride), narrow(regions[i].column_stride)});
  }
  const CompiledProgram& compiled = compile(program_);

  launch.program = reinterpret_cast<std::uintptr_t>(&compiled);
  arguments.push_back({.value = &launch.program});
  for (const std::uint32_t* field :
       {&launch.count, &launch.columns, &launch.first_row, &launch.first_column, &launch.first_element, &launch.width})
    arguments.push_back({.value = field});
  for (const NodePointer& scalar : bindings_.scalars)
    arguments.push_back({.value = scalar->live ? scalar->live.get() : &scalar->number, .live = scalar->live});
  for (const std::uint32_t& stride : strides) arguments.push_back({.value = &stride});
  hal::detail::Internals::dispatch(commands_, compiled.source, divide_up(launch.count, program_.elements_per_item()),
                                   arguments);
}

}  // namespace gimbal::compute::detail
