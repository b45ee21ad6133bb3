#include <gimbal/ml/detail/learner.hpp>
#include <gimbal/support/fail.hpp>

#include "players.hpp"
#include "settings.hpp"
#include "streams.hpp"

namespace gimbal::rl {

std::vector<Episode> evaluate(const TaskDesc& task, const Policy& policy, const EvaluationOptions& options) {
  detail::check_task(task);
  detail::Actor::of(policy).check_fit(task.spaces, "the policy");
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

}  // namespace gimbal::rl
