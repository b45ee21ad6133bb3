// gimbal devices and gimbal conformance.
#include <fmt/format.h>
#include <gimbal/conformance/conformance.hpp>
#include <gimbal/hal/info.hpp>
#include <gimbal/hal/trace.hpp>
#include <gimbal/support/flags.hpp>

#include "command.hpp"
#include "output.hpp"

namespace gimbal::cli {
namespace {

const char* kind_name(hal::DeviceKind kind) {
  return std::array{"discrete GPU", "integrated GPU", "CPU", "software"}.at(static_cast<std::size_t>(kind));
}

void print_adapter(const hal::Adapter& adapter, bool json) {
  const bool available = adapter.reason.empty();
  if (json) {
    nlohmann::ordered_json line{{"backend", adapter.backend}, {"available", available}};
    if (available) line.update({{"index", adapter.index}, {"device", adapter.name}, {"kind", kind_name(adapter.kind)}});
    if (!available) line["reason"] = adapter.reason;
    line.update({{"render", adapter.render}, {"compute", adapter.compute}});
    print_json(line);
  } else if (available) {
    print_line(fmt::format("{:<12}{:<8}{:<9}{} [{}]", fmt::format("{}:{}", adapter.backend, adapter.index),
                           adapter.render ? "render" : "", adapter.compute ? "compute" : "", adapter.name,
                           kind_name(adapter.kind)));
  } else {
    print_line(fmt::format("{:<12}unavailable: {}", adapter.backend, adapter.reason));
  }
}

int run_devices(int argc, char** argv) {
  CLI::App app("Lists every back end's devices, in the order that 'auto' tries them.", "gimbal devices");
  bool json = false;
  app.add_flag("--json", json, "Print one JSON object a line");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_usage;
  }
  for (const hal::Adapter& adapter : hal::list_adapters()) print_adapter(adapter, json);
  return 0;
}

int run_conformance(int argc, char** argv) {
  CLI::App app("Runs the suite that every back end must pass.", "gimbal conformance");
  std::string backend;
  std::string prefix;
  std::string trace_path;
  bool json = false;
  app.add_option("--backend", backend, "The back end to test, as NAME or NAME:INDEX")->required();
  app.add_option("--only", prefix, "Run the cases whose names start so, such as 'buffers'");
  detail::add_trace_flag(app, trace_path);
  app.add_flag("--json", json, "Print one JSON object a line");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_usage;
  }

  hal::Trace trace(trace_path);
  std::array<int, 3> counts{};
  conformance::run(backend, prefix, [&](const conformance::Result& result) {
    const auto outcome = static_cast<std::size_t>(result.outcome);
    const char* word = std::array{"passed", "failed", "skipped"}.at(outcome);
    ++counts.at(outcome);
    if (json)
      print_json({{"case", result.name}, {"result", word}, {"message", result.message}});
    else
      tell(fmt::format("{:<8}{}{}{}", word, result.name, result.message.empty() ? "" : ": ", result.message));
  });

  trace.finish();
  const auto [passed, failed, skipped] = counts;
  if (passed + failed + skipped == 0) {
    tell(fmt::format("gimbal: no case's name starts with '{}'", prefix));
    return exit_usage;
  }

  if (json)
    print_json({{"backend", backend}, {"passed", passed}, {"failed", failed}, {"skipped", skipped}});
  else
    print_line(fmt::format("{} passed, {} failed, {} skipped", passed, failed, skipped));
  return failed == 0 ? 0 : exit_failure;
}

const Command devices_command{"devices", "List the back ends and their devices", run_devices};
const Command conformance_command{"conformance", "Test a back end", run_conformance};

}  // namespace
}  // namespace gimbal::cli
