#pragma once

#include "driver.hpp"

// Everything here needs its context to be current.
namespace gimbal::hal::cuda {

struct Timer : backend::Timer {
  explicit Timer(const Context& context) : start(context, CU_EVENT_DEFAULT), stop(context, CU_EVENT_DEFAULT) {}
  Event start;
  Event stop;
};

/// Enqueues each command after the last.
void enqueue(const backend::CommandList& list, CUstream stream);

/// A list as a graph, with an edge only where one command must follow another.
class Graph : public backend::Replay {
public:
  /// Captures the commands on `idle`, a stream that runs nothing.
  Graph(const Context& context, const backend::CommandList& list, CUstream idle);
  void launch(const backend::CommandList& list, std::span<const backend::Patch> patches, CUstream stream);

private:
  void capture(const backend::CommandList& list, CUstream idle);

  Held<CUgraph, &Driver::cuGraphDestroy> graph_;  ///< Kept because its nodes name those of the executable.
  Held<CUgraphExec, &Driver::cuGraphExecDestroy> executable_;
  std::vector<std::vector<CUgraphNode>> last_nodes_;  ///< Of each command. An override may end in several.
};

}  // namespace gimbal::hal::cuda
