#include <gimbal/ml/detail/learner.hpp>
#include <gimbal/support/fail.hpp>

#include "device_players.hpp"
#include "players.hpp"
#include "settings.hpp"
#include "streams.hpp"

namespace gimbal::rl {

std::vector<Episode> evaluate(const TaskDesc& task, const Policy& policy, const EvaluationOptions& options) {
  detail::check_task(task);
  detail::Actor::of(policy).check_fit(task.spaces, "the policy");
  if (!task.make) fail(ErrorCode::invalid_argument, "task '{}' runs on a device, so give `evaluate` one", task.name);

  // Not one for each thread: then what an engine keeps between episodes would make the result depend on their number.
  const std::uint32_t copies = std::min(options.episodes, 32U);
  std::vector<Episode> episodes(options.episodes);
  detail::Players(task, copies, options.threads).run([&](std::span<detail::Player> players) {
    Policy own = policy;
    for (detail::Player& player : players) {
      for (std::size_t i = player.index(); i < episodes.size(); i += copies) {
        player.reset(detail::seed_for(options.seed, detail::Use::evaluation, i));
        for (Outcome outcome; !outcome.terminated && !outcome.truncated;)
          outcome = player.step(own(player.observation()));
        episodes[i] = {player.episode_return(), player.episode_steps(), player.figures()};
      }
    }
  });
  return episodes;
}

std::vector<Episode> evaluate(const hal::Device& device, const TaskDesc& task, const Policy& policy,
                              const EvaluationOptions& options) {
  if (!task.make_on_device) return evaluate(task, policy, options);
  detail::check_task(task);
  detail::Actor::of(policy).check_fit(task.spaces, "the policy");
  const auto actor = detail::DeviceActor::upload(device, detail::Actor::of(policy));

  constexpr std::uint32_t most_at_once = 4096;
  constexpr std::uint32_t steps_between_looks = 32;
  std::vector<Episode> episodes;
  for (std::uint32_t first = 0; first < options.episodes; first += most_at_once) {
    const std::uint32_t count = std::min(options.episodes - first, most_at_once);
    const compute::Matrix<float> rows(device, count, detail::Columns(task.spaces).width, "last steps");
    detail::DevicePlayers players(task, actor, rows,
                                  {count, detail::seed_for(options.seed, detail::Use::evaluation, first), 0, true});

    std::vector<float> returns;
    while (returns.size() < count) players.play(steps_between_looks, returns);
    std::ranges::move(players.episodes(), std::back_inserter(episodes));
  }
  return episodes;
}

}  // namespace gimbal::rl
