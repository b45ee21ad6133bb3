#include "trace_file.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

namespace gimbal::test {

TraceFile::TraceFile(const std::string& path) {
  const nlohmann::json file = nlohmann::json::parse(std::ifstream(path));
  std::map<int, std::string> tracks;
  for (const nlohmann::json& event : file.at("traceEvents")) {
    if (event.at("ph") == "X")
      spans_.push_back(
          {event.at("name"), event.at("tid"), tracks.at(event.at("tid")), event.at("ts"), event.at("dur")});
    else if (event.at("name") == "thread_name")
      tracks[event.at("tid")] = event.at("args").at("name");
  }
}

std::vector<TraceFile::Span> TraceFile::spans_on(const std::string& prefix) const {
  std::vector<Span> found;
  std::ranges::copy_if(spans_, std::back_inserter(found),
                       [&](const Span& span) { return span.track_name.starts_with(prefix); });
  return found;
}

std::vector<std::string> TraceFile::names_on(const std::string& prefix) const {
  std::vector<std::string> names;
  for (const Span& span : spans_on(prefix)) names.push_back(span.name);
  return names;
}

}  // namespace gimbal::test
