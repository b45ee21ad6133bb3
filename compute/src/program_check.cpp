#include "program.hpp"

// Shows the checker the accesses that each item makes in a program's neutral text, as a GPU would make them.
namespace gimbal::compute::detail {
namespace {

using hal::detail::HostCall;
using hal::detail::Use;

class AccessWalk {
public:
  explicit AccessWalk(const HostCall& call) : call_(call), arguments_(call), program_(arguments_.compiled.program) {}

  void item(std::uint32_t item) const {
    call_.checker->begin_unit(item);
    for (std::uint32_t run = 0; run < program_.runs; ++run) {
      const std::uint32_t place = item + run * call_.count;
      if (may_pass_the_end(program_, run) && place * program_.width >= arguments_.launch.count) continue;
      for (std::uint32_t view = 0; view < program_.views.size(); ++view) {
        if (program_.views[view].loaded) access(view, place, Use::read);
        if (program_.views[view].stored != no_value) access(view, place, Use::write);
      }
    }
  }

private:
  std::uint32_t index_in(std::uint32_t view, std::uint32_t place) const {
    const Addressing addressing = program_.views[view].addressing;
    if (addressing != Addressing::strided) return addressing == Addressing::dense ? place : 0;
    const Strides strides = arguments_.strides(view);
    return place / arguments_.launch.columns * strides.row + place % arguments_.launch.columns * strides.column;
  }

  void access(std::uint32_t view, std::uint32_t place, Use use) const {
    const hal::detail::Site& site = arguments_.compiled.sites[view];
    const std::size_t index = hal::detail::host::within(index_in(view, place), call_.view_counts[view], site);
    if (program_.views[view].stored == no_value) return;
    const std::size_t words = arguments_.compiled.source.parameters[view].size / 4;
    auto* element = static_cast<std::uint32_t*>(call_.views[view]) + index * words;
    for (std::size_t word = 0; word < words; ++word) call_.checker->touch(element[word], use, site);
  }

  const HostCall& call_;
  HostArguments arguments_;
  const Program& program_;
};

void run_checked(const HostCall& call) {
  const AccessWalk walk(call);
  for (std::uint32_t item = call.first; item < call.last; ++item) walk.item(item);
  HostArguments(call).compiled.source.host.baseline(call);
}

}  // namespace

void prepare_for_checking(CompiledProgram& compiled) {
  for (std::uint32_t view = 0; view < compiled.program.views.size(); ++view)
    compiled.sites.push_back({"formula", 1, compiled.source.parameters[view].name.data(), view, false});
  compiled.source.host.checked = run_checked;
}

}  // namespace gimbal::compute::detail
