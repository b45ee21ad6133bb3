#include "device_players.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

#include "shapes.hpp"

namespace gimbal::rl::detail {
namespace {

using player_kernels::Tally;

constexpr std::uint32_t news_header = 2;

std::unique_ptr<DeviceEnvironment> make_copies(const TaskDesc& task, const hal::Device& device, std::uint32_t count) {
  auto environment = task.make_on_device(device, count);
  if (!environment) fail(ErrorCode::invalid_argument, "task '{}' made a null environment", task.name);
  if (device.count(hal::View<std::byte>{environment->state()}) % 4 != 0)
    fail(ErrorCode::invalid_argument, "task '{}' needs a state of whole words", task.name);
  return environment;
}

std::vector<float2> ranges_of(const Spaces& spaces) {
  std::vector<float2> ranges;
  ranges.reserve(spaces.actions.size());
  for (const Range range : spaces.actions) ranges.push_back({range.low, range.high});
  return ranges;
}

uint2 two_words(std::uint64_t number) {
  return {static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(number >> 32)};
}

player_kernels::Layout layout_for(const TaskDesc& task, const DeviceActor& actor, const ml::Floats& rows,
                                  const DevicePlayers::Setup& setup) {
  const Columns columns(task.spaces);
  const std::uint32_t outputs = actor.network.architecture().outputs();
  return {.seed = two_words(setup.seed),
          .observations = columns.observations,
          .actions = columns.actions,
          .next = columns.next,
          .reward = columns.reward,
          .width = columns.width,
          .horizon = ml::rows_of(rows) / setup.environments,
          .episode_steps = task.episode_steps,
          .warmup_ticks = static_cast<std::uint32_t>(divide_up(setup.warmup, setup.environments)),
          .input_stride = static_cast<std::uint32_t>(round_up(columns.observations, 4)),
          .outputs = outputs,
          .output_stride = static_cast<std::uint32_t>(round_up(outputs, 4)),
          .head = static_cast<std::uint32_t>(actor.head),
          .evaluating = setup.evaluating ? 1U : 0U,
          .normalizes = actor.mean.size() != 0 ? 1U : 0U};
}

/// A file holds finite floats, so each half of a word becomes one.
ml::Tensor as_halves(std::span<const std::uint16_t> halves) {
  return {{halves.size()}, {halves.begin(), halves.end()}};
}

/// Throws unless it is a whole number below `end`.
std::uint32_t stored_count(const ml::TensorFile& file, float value, std::uint32_t end, std::string_view what) {
  if (!(value >= 0 && value < static_cast<float>(end)) || value != std::floor(value))
    fail(ErrorCode::bad_file, "{}: {} is not {}", file.path, value, what);
  return static_cast<std::uint32_t>(value);
}

}  // namespace

DevicePlayers::DevicePlayers(const TaskDesc& task, const DeviceActor& actor, const ml::Floats& rows, const Setup& setup)
    : task_(task),
      device_(rows.device()),
      count_(setup.environments),
      actor_(actor),
      rows_(rows),
      environment_(make_copies(task, device_, count_)),
      figure_names_(environment_->figure_names()),
      starts_(device_, count_, "starts"),
      actions_(device_, std::uint64_t{count_} * Columns(task.spaces).actions, "actions"),
      observations_(device_, std::uint64_t{count_} * task.spaces.observations, "observations"),
      outcomes_(device_, count_, "outcomes"),
      figures_(device_, count_ * figure_names_.size(), "figures"),
      kept_figures_(device_, figures_.size(), "final figures"),
      ranges_(device_, ranges_of(task.spaces), "action ranges"),
      tallies_(device_, count_, "tallies"),
      news_(device_, news_header + 2 * rows.rows(), "ended episodes"),
      inputs_(ml::aligned_matrix(device_, count_, task.spaces.observations, "actor inputs")),
      pass_(actor_.network, inputs_, {.training = false}),
      layout_(layout_for(task, actor, rows, setup)),
      step_(device_, [this](hal::Commands& commands) { record_step(commands); }) {
  for (int i = 0; i < 2; ++i) {
    auto words =
        device_.create_buffer<std::uint32_t>({.count = news_.size(), .mapped = true, .label = "ended episodes"});
    NewsCopy& copy = copies_.emplace_back(NewsCopy{device_.own(words), device_.record()});
    copy.fetch.copy(news_.view(), words);
    copy.fetch.fill(news_.slice(0, news_header).view());
  }

  // What a kernel forgets to write then stays NaN, and is reported.
  hal::Commands start = device_.record();
  start.fill(observations_.view(), std::bit_cast<std::uint32_t>(NAN));
  start.fill(outcomes_.view(), std::bit_cast<std::uint32_t>(NAN));
  start.dispatch(player_kernels::start_all, count_, starts_, layout_);
  environment_->reset(start, views());
  device_.submit(start);
}

void DevicePlayers::record_step(hal::Commands& commands) const {
  const auto or_nothing = [&](const compute::ArrayView<float>& array) {
    return array.size() != 0 ? array.view() : ranges_.view().as<float>().view(0, 0);
  };
  commands.dispatch(player_kernels::prepare_inputs, observations_.size(), inputs_, observations_,
                    or_nothing(actor_.mean), or_nothing(actor_.scale), layout_, Actor::largest_input);
  pass_.forward(commands);
  commands.dispatch(player_kernels::choose_actions, count_, rows_, actions_, tallies_, observations_, pass_.outputs(),
                    or_nothing(actor_.log_deviation), ranges_, layout_);

  environment_->step(commands, views());

  if (layout_.evaluating != 0 && !figure_names_.empty())
    commands.dispatch(player_kernels::keep_figures, figures_.size(), kept_figures_, figures_, tallies_,
                      static_cast<std::uint32_t>(figure_names_.size()));
  commands.dispatch(player_kernels::note_outcomes, count_, rows_, starts_, tallies_, news_, observations_, outcomes_,
                    layout_);
  environment_->reset(commands, views());
}

void DevicePlayers::play(std::uint32_t count, std::vector<float>& returns) {
  step_.submit(count);
  device_.submit(copies_[next_copy_].fetch);
  copies_[next_copy_].unread = true;

  next_copy_ = 1 - next_copy_;
  take_news(next_copy_, returns);
}

void DevicePlayers::finish(std::vector<float>& returns) { take_news(1 - next_copy_, returns); }

void DevicePlayers::take_news(std::size_t copy, std::vector<float>& returns) {
  if (!std::exchange(copies_[copy].unread, false)) return;
  const std::span<const std::uint32_t> words = device_.map(copies_[copy].words.get());
  if (words[0] != 0) report_fault();

  std::vector<std::pair<std::uint32_t, float>> ended(words[1]);
  for (std::size_t i = 0; i < ended.size(); ++i)
    ended[i] = {words[news_header + 2 * i], std::bit_cast<float>(words[news_header + 2 * i + 1])};
  std::ranges::sort(ended);
  for (const auto& [row, total] : ended) returns.push_back(total);
}

void DevicePlayers::report_fault() const {
  const std::vector<Tally> tallies = tallies_.read();
  const auto tick_of = [](const Tally& tally) {
    return tally.fault == 0 ? ~std::uint64_t{0} : std::uint64_t{tally.fault_tick.y} << 32 | tally.fault_tick.x;
  };
  const auto first = std::ranges::min_element(tallies, {}, tick_of);
  const auto index = static_cast<std::uint64_t>(first - tallies.begin());

  // In the order of the faults in device_players.kernel.
  const std::array<std::string, 3> causes{
      fmt::format("observation {} is NaN or infinite, or was not written", first->fault_observation),
      "the policy's action is NaN; lower the learning rate, or scale the observations down",
      "the reward is NaN or infinite, or was not written"};
  fail(ErrorCode::not_finite, "task '{}', environment {}, step {} of its episode, {}: {}", task_.name, index,
       first->fault_steps,
       layout_.evaluating != 0 ? "in an evaluation"
                               : fmt::format("at step {} of training", tick_of(*first) * count_ + index + 1),
       causes.at(first->fault - 1));
}

std::vector<Episode> DevicePlayers::episodes() const {
  const std::vector<float> figures = kept_figures_.read();
  std::vector<Episode> episodes;
  for (std::size_t next = 0; const Tally& tally : tallies_.read()) {
    Episode& episode = episodes.emplace_back(Episode{tally.total_reward, tally.steps});
    for (const std::string& name : figure_names_) episode.figures[name] = figures[next++];
  }
  return episodes;
}

void DevicePlayers::add_to(ml::TensorFile& file) const {
  ml::Tensor& lengths = file.tensors["episodes.lengths"] = {{count_}, {}};
  ml::Tensor& totals = file.tensors["episodes.returns"] = {{count_}, {}};
  for (const Tally& tally : tallies_.read()) {
    lengths.values.push_back(static_cast<float>(tally.steps));
    totals.values.push_back(tally.total_reward);
  }

  const std::vector<float> observations = observations_.read();
  if (!std::ranges::all_of(observations, [](float value) { return std::isfinite(value); }))
    fail(ErrorCode::not_finite, "task '{}': a reset left an observation NaN or infinite", task_.name);
  file.tensors["episodes.observations"] = {{count_, layout_.observations}, observations};
  file.tensors["episodes.state"] = as_halves(device_.read(hal::View<std::uint16_t>{environment_->state()}));
}

void DevicePlayers::restore(const ml::TensorFile& file, std::uint64_t ticks) {
  const hal::View<std::uint16_t> state{environment_->state()};
  std::vector<std::uint16_t> halves;
  for (const float half : file.tensor("episodes.state", {device_.count(state)}).values)
    halves.push_back(static_cast<std::uint16_t>(stored_count(file, half, 1U << 16, "half of a word of the state")));

  const std::vector<float>& lengths = file.tensor("episodes.lengths", {count_}).values;
  const std::vector<float>& totals = file.tensor("episodes.returns", {count_}).values;
  std::vector<Tally> tallies(count_);
  for (std::size_t i = 0; i < count_; ++i) {
    tallies[i] = {.tick = two_words(ticks),
                  .place = static_cast<std::uint32_t>(ticks % layout_.horizon),
                  .steps = stored_count(file, lengths[i], 1U << 24, "the length of an episode"),
                  .total_reward = totals[i]};
  }

  observations_.write(file.tensor("episodes.observations", {count_, layout_.observations}).values);
  tallies_.write(tallies);
  device_.write(state, halves);
}

}  // namespace gimbal::rl::detail
