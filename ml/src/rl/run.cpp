// The flags of `gimbal rl`, and of a user's own trainer.
#include <gimbal/hal/trace.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/flags.hpp>
#include <gimbal/support/paths.hpp>
#include <gimbal/support/rounding.hpp>
#include <gimbal/support/settings.hpp>

#include "checkpoint.hpp"
#include "job.hpp"
#include "report.hpp"

namespace gimbal::rl {
namespace {

using detail::Job;
using detail::key_prefix;
using gimbal::detail::count_between;

/// What is not yet in the form that a Job needs.
struct Flags {
  std::string task;
  std::string model;
  std::string algorithm;
  std::vector<std::string> settings;
  std::string policy;
  std::string trace;
  bool list = false;
};

void add_flags(CLI::App& app, Flags& flags, Job& job) {
  const CLI::Validator count = count_between(1, 1'000'000'000'000'000);
  const auto add_file = [&](const std::string& name, std::string& path, const std::string& help) {
    return gimbal::detail::add_file_flag(app, name, path, help);
  };
  app.add_option("task", flags.task, "Needed unless there is only one, or a checkpoint names it");
  app.add_flag("--list", flags.list, "List the tasks");
  add_file("--model", flags.model, "The robot's file, for a task that takes one; by default the checkpoint's");
  app.add_option("--algo", flags.algorithm, "By default the task's own")
      ->transform(CLI::IsMember({"sac", "ppo"}, CLI::ignore_case));
  auto* steps =
      app.add_option("--steps", job.steps, "The step to stop after; by default the task's own")->transform(count);
  app.add_option("--seed", job.options.seed, "Of all random numbers; by default 1")
      ->transform(count_between(0, ~std::uint64_t{0}));
  auto* set = app.add_option("--set", flags.settings, "Change a member of the task's SacDesc or PpoDesc")
                  ->type_name("KEY=VALUE")
                  ->allow_extra_args(false);
  auto* save = add_file("--save", job.save, "Write a checkpoint here at each evaluation, each minute, and on Ctrl-C");
  app.add_flag("--save-replay", job.save_replay, "Put SAC's replay buffer in the checkpoints");
  auto* save_policy = add_file("--save-policy", job.save_policy, "Write the policy alone here at the end");
  auto* save_best =
      add_file("--save-best", job.save_best, "Write the policy here whenever it evaluates better than before");
  auto* resume = add_file("--resume", job.resume, "Go on from a checkpoint, with its settings");
  auto* log = add_file("--log", job.log, "Write a CSV row here for each evaluation");
  auto* plot = add_file("--plot", job.plot, "Draw the learning curves here, as an SVG, at each evaluation");
  app.add_option("--eval-every", job.eval_every, "Steps between evaluations; by default a tenth of all")
      ->transform(count);
  app.add_option("--episodes", job.episodes, "In the last evaluation, by default 100; the others have up to 10")
      ->transform(count_between(1, 1'000'000));
  add_file("--policy", flags.policy, "Only evaluate this policy or checkpoint")
      ->excludes(steps, set, save, save_policy, save_best, resume, log, plot);
  app.add_option("--threads", job.options.threads, "That step environments; by default one a core")
      ->transform(count_between(1, 1024));
  app.add_option("--compute", job.backend, "The back end, as NAME or NAME:INDEX");
  app.add_flag("--portable", job.portable, "Use none of the back end's overrides");
  gimbal::detail::add_trace_flag(app, flags.trace);
  app.add_flag("--json", job.json, "Print one JSON object a line");
}

const TaskDesc& find_task(const std::string& name) {
  const std::vector<const Task*> all = tasks();
  if (name.empty() && all.size() == 1) return *all.front();
  const auto found = std::ranges::find(all, name, &Task::name);
  if (found != all.end() && std::ranges::count(all, name, &Task::name) > 1)
    fail(ErrorCode::invalid_argument, "two tasks are registered as '{}'", name);
  if (found != all.end()) return **found;

  std::string names;
  for (const Task* task : all) names += (names.empty() ? "" : ", ") + task->name;
  throw CLI::ValidationError(fmt::format("{}; {}", name.empty() ? "name a task" : "there is no task '" + name + "'",
                                         all.empty() ? "none is registered" : "the tasks are " + names));
}

/// `stored` is the header of the checkpoint or the policy that the run starts from, if any.
TaskDesc task_for_model(const TaskDesc& listed, std::string model, const ml::TensorFile& stored) {
  if (!listed.for_model) {
    if (!model.empty()) throw CLI::ValidationError(fmt::format("the task '{}' takes no --model", listed.name));
    return listed;
  }

  if (const auto known = stored.metadata.find(key_prefix + "model"); model.empty() && known != stored.metadata.end()) {
    model = known->second;
    if (!gimbal::detail::file_exists(model))
      fail(ErrorCode::io, "{} was trained on {}, which is not there; give it with --model", stored.path, model);
  }
  if (model.empty()) throw CLI::ValidationError(fmt::format("the task '{}' needs --model FILE", listed.name));

  TaskDesc task = listed.for_model(model);
  task.name = listed.name;
  task.model = utf8_text(std::filesystem::absolute(utf8_path(model)));
  return task;
}

/// Takes what was not given from the checkpoint.
ml::TensorFile adopt_checkpoint(const CLI::App& app, Flags& flags, Job& job) {
  ml::TensorReader reader(job.resume);
  ml::TensorFile file = reader.header();
  detail::require_checkpoint(file);
  if (flags.task.empty()) flags.task = file.text(key_prefix + "task");
  if (flags.algorithm.empty()) flags.algorithm = file.text(key_prefix + "algo");
  if (app.count("--seed") == 0) job.options.seed = file.integer(key_prefix + "seed");
  job.save_replay |= reader.shape(detail::replay_tensor) != nullptr;
  return file;
}

void adopt_settings(const ml::TensorFile& checkpoint, detail::Method& method) {
  if (checkpoint.text(key_prefix + "algo") != detail::algorithm_name(method)) return;
  for (const auto& [key, own] : detail::settings_of(method)) {
    const auto stored = checkpoint.metadata.find(key_prefix + key);
    try {
      if (stored != checkpoint.metadata.end()) detail::apply_setting(method, key, stored->second);
    } catch (const Error& error) {
      fail(ErrorCode::bad_file, "{}: {}", checkpoint.path, error.what());
    }
  }
}

void apply_settings(const std::vector<std::string>& settings, Job& job) {
  try {
    for (const auto& [key, value] : gimbal::detail::parse_settings(settings))
      detail::apply_setting(job.method, key, value);
    detail::check_method(job.method, job.task.spaces);
  } catch (const Error& error) {
    throw CLI::ValidationError(error.what());
  }
}

void check_files(const Flags& flags, const Job& job) {
  gimbal::detail::check_files_apart({{"--resume", job.resume},
                                     {"--policy", flags.policy},
                                     {"--model", job.task.model.empty() ? flags.model : job.task.model}},
                                    {{"--save", job.save},
                                     {"--save-policy", job.save_policy},
                                     {"--save-best", job.save_best},
                                     {"--log", job.log},
                                     {"--plot", job.plot},
                                     {"--trace", flags.trace}});
}

void complete_job(const CLI::App& app, Flags& flags, Job& job) {
  check_files(flags, job);
  ml::TensorFile checkpoint = job.resume.empty() ? ml::TensorFile() : adopt_checkpoint(app, flags, job);
  if (!flags.policy.empty()) checkpoint = ml::TensorReader(flags.policy).header();
  if (flags.task.empty()) flags.task = checkpoint.metadata[key_prefix + "task"];
  job.task = task_for_model(find_task(flags.task), flags.model, checkpoint);
  detail::check_task(job.task);
  check_files(flags, job);  // The model may have come from the checkpoint.

  const Algorithm named = flags.algorithm == "sac" ? Algorithm::sac : Algorithm::ppo;
  job.method = detail::method_of(job.task, flags.algorithm.empty() ? job.task.algorithm : named);
  if (!job.resume.empty()) adopt_settings(checkpoint, job.method);
  if (job.steps != 0) flags.settings.push_back(fmt::format("steps={}", job.steps));
  apply_settings(flags.settings, job);
  job.steps = std::visit([](const auto& desc) { return desc.steps; }, job.method);
  if (job.eval_every == 0) job.eval_every = divide_up(job.steps, 10);
}

int run_flags(int argc, char** argv) {
  CLI::App app("Trains a policy for a task, by reinforcement learning.");
  Flags flags;
  Job job;
  add_flags(app, flags, job);
  try {
    app.parse(argc, argv);
    if (flags.list) {
      detail::print_tasks(job.json);
      return 0;
    }
    complete_job(app, flags, job);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  hal::Trace trace(flags.trace);
  bool finished = true;
  if (flags.policy.empty())
    finished = detail::train(job);
  else
    detail::score(job, flags.policy);
  trace.finish();
  return finished ? 0 : 1;
}

}  // namespace

int run(int argc, char** argv) {
  try {
    return gimbal::detail::exit_status(run_flags(argc, argv));
  } catch (const std::exception& failure) {
    gimbal::detail::tell(fmt::format("error: {}", failure.what()));
    const auto* error = dynamic_cast<const Error*>(&failure);
    return error != nullptr && error->code() == ErrorCode::unknown_backend ? 2 : 1;
  }
}

}  // namespace gimbal::rl
