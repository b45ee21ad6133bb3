#include "settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gimbal/ml/detail/learner.hpp>
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include <gimbal/support/settings.hpp>
#include "shapes.hpp"

namespace gimbal::rl::detail {
namespace {

using Widths = std::vector<std::uint32_t>;

constexpr std::uint32_t most_observations = 1U << 16;
constexpr std::uint32_t most_actions = 4096;
constexpr std::uint32_t longest_episode = 1U << 20;
constexpr std::uint64_t largest_round = 1U << 28;  // In floats.
constexpr std::size_t most_hidden_layers = 16;

struct Setting {
  std::string_view key;
  std::variant<std::uint32_t*, std::uint64_t*, float*, bool*, Widths*> member;
  double low = 0;
  double high = 1;
};

template <class Desc> std::vector<Setting> with_common(Desc& desc, std::vector<Setting> own) {
  own.insert(own.end(), {{"steps", &desc.steps, 1, 1e15},
                         {"environments", &desc.environments, 1, 1U << 16},
                         {"horizon", &desc.horizon, 1, 1U << 14},
                         {"hidden", &desc.hidden, 1, 1U << 14},
                         {"batch", &desc.batch, 1, 1U << 16},
                         {"learning_rate", &desc.learning_rate, 0, 1e30},
                         {"discount", &desc.discount},
                         {"tf32", &desc.tf32},
                         {"decay_steps", &desc.decay_steps, 0, 1e15}});
  return own;
}

std::vector<Setting> members_of(Method& method) {
  if (auto* sac = std::get_if<SacDesc>(&method)) {
    return with_common(*sac, {{"target_rate", &sac->target_rate},
                              {"updates_per_step", &sac->updates_per_step, 1e-6, 1000},
                              {"warmup", &sac->warmup, 0, ~0U},
                              {"capacity", &sac->capacity, 1, ~0U},
                              {"temperature", &sac->temperature, 1e-9, 1e9},
                              {"target_entropy", &sac->target_entropy, -100, 1},
                              {"recency", &sac->recency, 0, 20},
                              {"fixed_temperature", &sac->fixed_temperature}});
  }

  auto& ppo = std::get<PpoDesc>(method);
  return with_common(ppo, {{"lambda", &ppo.lambda},
                           {"epochs", &ppo.epochs, 1, 1000},
                           {"clip_range", &ppo.clip_range, 0, 100},
                           {"entropy_weight", &ppo.entropy_weight, 0, 100},
                           {"clip_norm", &ppo.clip_norm, 0, 1e30},
                           {"deviation", &ppo.deviation, 1e-6, 100}});
}

std::string text_of(const Widths* widths) { return fmt::to_string(fmt::join(*widths, ",")); }
template <class T> std::string text_of(const T* member) { return fmt::to_string(*member); }

template <class T> bool parse_into(T* member, std::string_view text) {
  std::optional<T> value = parse_number<T>(text);
  if constexpr (std::is_integral_v<T>)
    if (const auto count = parse_count(text); count && *count <= std::numeric_limits<T>::max())
      value = static_cast<T>(*count);
  *member = value.value_or(*member);
  return value.has_value();
}

bool parse_into(bool* member, std::string_view text) {
  const std::optional<bool> on = gimbal::detail::parse_switch(text);
  *member = on.value_or(*member);
  return on.has_value();
}

bool parse_into(Widths* widths, std::string_view text) {
  widths->clear();
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    if (!parse_into(&widths->emplace_back(), text.substr(start, end - start))) return false;
    start = end + 1;
  }
  return true;
}

template <class T> void check_value(const Setting& setting, const T* member) {
  // Compared as the member's own type, so that a limit itself is allowed.
  if (*member >= static_cast<T>(setting.low) && *member <= static_cast<T>(setting.high)) return;
  fail(ErrorCode::invalid_argument, "'{}' must be from {} to {}, not {}", setting.key, setting.low, setting.high,
       *member);
}

void check_value(const Setting& setting, const Widths* widths) {
  if (widths->empty() || widths->size() > most_hidden_layers)
    fail(ErrorCode::invalid_argument, "'hidden' needs from 1 to {} layers, not {}", most_hidden_layers, widths->size());
  for (const std::uint32_t& width : *widths) check_value(setting, &width);
}

}  // namespace

Method method_of(const TaskDesc& task, Algorithm algorithm) {
  return algorithm == Algorithm::sac ? Method(task.sac) : Method(task.ppo);
}

std::string algorithm_name(const Method& method) { return std::holds_alternative<SacDesc>(method) ? "sac" : "ppo"; }

std::map<std::string, std::string> settings_of(Method method) {
  std::map<std::string, std::string> texts;
  for (const Setting& setting : members_of(method))
    texts.emplace(setting.key, std::visit([](const auto* member) { return text_of(member); }, setting.member));
  return texts;
}

void apply_setting(Method& method, std::string_view key, std::string_view text) {
  std::string keys;
  for (const Setting& setting : members_of(method)) {
    keys += fmt::format("{}{}", keys.empty() ? "" : ", ", setting.key);
    if (setting.key != key) continue;
    if (std::visit([&](auto* member) { return parse_into(member, text); }, setting.member)) return;
    constexpr std::array forms{"a whole number", "a whole number", "a number", "on or off", "widths, such as 64,64"};
    fail(ErrorCode::invalid_argument, "'{}' takes {}, not '{:.100}'", key, forms.at(setting.member.index()), text);
  }
  fail(ErrorCode::invalid_argument, "{} has no setting '{:.100}'; it has {}", algorithm_name(method), key, keys);
}

void check_method(Method method, const Spaces& spaces) {
  for (const Setting& setting : members_of(method))
    std::visit([&](const auto* member) { check_value(setting, member); }, setting.member);
  if (std::holds_alternative<SacDesc>(method) && spaces.choices != 0)
    fail(ErrorCode::invalid_argument, "SAC needs continuous actions, but the task has choices; use PPO");

  const std::uint64_t steps =
      std::visit([](const auto& desc) { return std::uint64_t{desc.environments} * desc.horizon; }, method);
  if (std::holds_alternative<PpoDesc>(method) && steps < 2)
    fail(ErrorCode::invalid_argument, "PPO compares the steps of a round, so it needs at least 2; raise 'horizon'");
  if (steps * Columns(spaces).width > largest_round) {
    fail(ErrorCode::invalid_argument,
         "a round of {} steps takes {} floats, which is over the limit of {}; lower 'environments' or 'horizon'", steps,
         steps * Columns(spaces).width, largest_round);
  }
}

void check_task(const TaskDesc& task) {
  const auto require = [&](bool holds, const std::string& what) {
    if (!holds) fail(ErrorCode::invalid_argument, "task '{}' needs {}", task.name, what);
  };
  const Spaces& spaces = task.spaces;
  require(task.make || task.make_on_device || !task.for_model, "a model: use the task that `for_model` gives");
  require(task.make || task.make_on_device, "a function that makes its environment");
  require(spaces.observations >= 1 && spaces.observations <= most_observations,
          fmt::format("from 1 to {} observations, not {}", most_observations, spaces.observations));
  require(spaces.actions.empty() != (spaces.choices == 0), "either continuous actions or choices");
  require(spaces.actions.size() + spaces.choices <= most_actions,
          fmt::format("at most {} actions or choices", most_actions));
  for (const auto [low, high] : spaces.actions)
    require(std::isfinite(low) && std::isfinite(high) && low < high,
            fmt::format("finite ranges that rise for its actions, not {} to {}", low, high));
  require(task.episode_steps >= 1 && task.episode_steps <= longest_episode,
          fmt::format("episodes of 1 to {} steps, not {}", longest_episode, task.episode_steps));
}

}  // namespace gimbal::rl::detail
