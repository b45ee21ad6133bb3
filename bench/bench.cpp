#include "bench.hpp"

#include "harness.hpp"

#include <fmt/format.h>
#include <gimbal/hal/trace.hpp>
#include <gimbal/support/console.hpp>
#include <gimbal/support/flags.hpp>

#include <cstdio>

namespace gimbal::bench {
namespace {

std::vector<Workload> find_workloads(const std::vector<std::string>& names) {
  if (names.empty()) return workloads();
  std::vector<Workload> found;
  found.reserve(names.size());
  for (const std::string& name : names) found.push_back(*std::ranges::find(workloads(), name, &Workload::name));
  return found;
}

gimbal::detail::Settings settings_for(const std::vector<Workload>& chosen,
                                      const std::vector<std::string>& assignments) {
  gimbal::detail::Settings settings;
  try {
    settings = gimbal::detail::parse_settings(assignments);
  } catch (const Error& error) {
    throw CLI::ValidationError(error.what());
  }

  for (const auto& setting : settings) {
    const auto has_it = [&](const Workload& workload) {
      return std::ranges::count(workload.settings, setting.first) != 0;
    };
    if (std::ranges::none_of(chosen, has_it))
      throw CLI::ValidationError("--set",
                                 fmt::format("no chosen workload has the setting '{}'; see --list", setting.first));
  }
  return settings;
}

int run_and_print(const Request& request, bool json) {
  std::vector<Row> rows;
  const bool passed = run_request(request, [&](const Row& row) {
    rows.push_back(row);
    if (json) gimbal::detail::print_line(json_line(row));
  });
  if (!json) std::fputs(table(rows).c_str(), stdout);
  return passed ? 0 : 1;
}

}  // namespace

int run(int argc, char** argv) {
  Request request;
  std::vector<std::string> known;
  for (const Workload& workload : workloads()) known.push_back(workload.name);
  std::vector<std::string> names;
  std::vector<std::string> settings;
  std::string size;
  std::string trace_path;
  bool json = false;
  bool list = false;

  CLI::App app("Times workloads on each back end and checks their results.", "gimbal bench");
  app.add_option("workload", names, "What to run, of those that --list names; by default everything")
      ->check(CLI::IsMember(known).description(""))
      ->type_name("NAME");
  app.add_option("--compute", request.backends, "Back ends, with commas between; by default all")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->envname("GIMBAL_COMPUTE")
      ->type_name("A,B");
  app.add_flag("--portable", request.portable, "Keep to the portable kernels");
  app.add_option("--size", size, "By default full where there is a GPU")->check(CLI::IsMember({"small", "full"}));
  app.add_option("--set", settings, "A workload's setting")->allow_extra_args(false)->type_name("KEY=VALUE");
  app.add_flag_callback(
      "--no-peers", [&] { request.peers = false; }, "Run no other implementation");
  app.add_flag_callback(
      "--no-cpu", [&] { request.cpu = false; }, "With --compute, do not run the CPU to compare");
  gimbal::detail::add_trace_flag(app, trace_path);
  app.add_flag("--json", json, "Print one JSON object a line");
  app.add_flag("--list", list, "Name the workloads");
  try {
    app.parse(argc, argv);
    request.workloads = find_workloads(names);
    request.settings = settings_for(request.workloads, settings);
    if (const auto plot = request.settings.find("plot"); plot != request.settings.end())
      gimbal::detail::check_files_apart({}, {{"--set plot", plot->second}, {"--trace", trace_path}});
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (!size.empty()) request.small = size == "small";
  if (list) {
    for (const Workload& workload : workloads())
      gimbal::detail::print_line(json ? json_line(workload) : list_line(workload));
    return gimbal::detail::exit_status(0);
  }

  try {
    hal::Trace trace(trace_path);
    const int status = run_and_print(request, json);
    trace.finish();
    return gimbal::detail::exit_status(status);
  } catch (const Error& error) {
    note(fmt::format("gimbal: {}", error.what()));
    return error.code() == ErrorCode::unknown_backend ? 2 : 1;
  }
}

}  // namespace gimbal::bench
