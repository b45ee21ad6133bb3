#pragma once

#include "workload.hpp"

#include <gimbal/support/settings.hpp>

#include <map>

// The parts of `gimbal bench` that workloads do not see.
namespace gimbal::bench {

/// In order of name.
const std::vector<Workload>& workloads();

struct Request {
  std::vector<Workload> workloads;
  std::vector<std::string> backends;  ///< Empty for the best adapter of each back end that "auto" could choose.
  gimbal::detail::Settings settings;
  std::optional<bool> small;  ///< Unset to let the device decide.
  bool portable = false;
  bool peers = true;
  bool cpu = true;  ///< Run the CPU too, to compare, where `backends` leaves it out.
};

/// A reduced size is one that was cut to suit the device.
enum class Size : std::uint8_t { small, reduced, full };

/// A result with all that the harness adds to it.
struct Row {
  const Workload* workload = nullptr;
  std::string backend;
  std::string device;
  Size size = Size::full;
  Result result;
  std::optional<double> bandwidth_share;
  std::optional<double> peak_share;
  std::optional<double> cpu_value;
};

/// Runs every workload on every device, and passes on each row as it comes. Returns false if any failed or was wrong.
bool run_request(const Request& request, const std::function<void(const Row&)>& take);

/// One line for standard error.
void note(const std::string& text);

std::string list_line(const Workload& workload);
std::string json_line(const Workload& workload);
std::string json_line(const Row& row);
std::string table(const std::vector<Row>& rows);

/// A device's own limits, each measured at first use.
class Ceilings {
public:
  double copy_rate(const Trial& trial);
  double peak_flops(const Trial& trial);

private:
  std::map<bool, double> copy_rates_;  ///< By `Trial::small`, since small buffers may fit a cache.
  double peak_flops_ = 0;
};

/// Runs the programs of one folder, and remembers what each printed.
class Peers {
public:
  /// The default is lib/gimbal/peers beside the program's own folder.
  explicit Peers(std::string folder = {});
  std::optional<Peer> best(const std::string& program, const std::vector<std::string>& arguments,
                           const std::string& key, bool higher_is_better);

private:
  using Figures = std::multimap<std::string, Peer>;
  Figures run(const std::string& program, const std::vector<std::string>& arguments) const;

  std::string folder_;
  std::map<std::pair<std::string, std::vector<std::string>>, Figures> figures_;
};

}  // namespace gimbal::bench
