#include "bench.hpp"

#include "harness.hpp"

#include <fmt/format.h>
#include <gimbal/hal/detail/console.hpp>
#include <gimbal/hal/detail/flags.hpp>
#include <gimbal/hal/trace.hpp>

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

std::map<std::string, std::string> parse_settings(const std::vector<std::string>& pairs,
                                                  const std::vector<Workload>& chosen) {
  std::map<std::string, std::string> settings;
  for (const std::string& pair : pairs) {
    const std::size_t split = pair.find('=');
    if (split == std::string::npos) throw CLI::ValidationError("--set", fmt::format("'{}' is not KEY=VALUE", pair));
    const std::string key = pair.substr(0, split);
    if (std::ranges::none_of(chosen,
                             [&](const Workload& workload) { return std::ranges::count(workload.settings, key) != 0; }))
      throw CLI::ValidationError("--set", fmt::format("no chosen workload has the setting '{}'; see --list", key));
    settings[key] = pair.substr(split + 1);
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
    request.settings = parse_settings(settings, request.workloads);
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
