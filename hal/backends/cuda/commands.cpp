#include "commands.hpp"

#include "kernel.hpp"
#include "memory.hpp"

namespace gimbal::hal::cuda {
namespace {

void enqueue_one(const backend::CommandList& list, const backend::Command& command, CUstream stream, bool capturing) {
  if (const auto* dispatch = std::get_if<backend::Dispatch>(&command.operation)) {
    static_cast<Kernel*>(dispatch->kernel)->launch(list, *dispatch, stream);
  } else if (const auto* copy = std::get_if<backend::Copy>(&command.operation)) {
    check(driver().cuMemcpyAsync(address(copy->to), address(copy->from), copy->from.size, stream), "copy a buffer");
  } else if (const auto* fill = std::get_if<backend::Fill>(&command.operation)) {
    check(driver().cuMemsetD32Async(address(fill->range), fill->pattern, fill->range.size / 4, stream),
          "fill a buffer");
  } else if (const auto* stamp = std::get_if<backend::Timestamp>(&command.operation)) {
    const auto& timer = static_cast<const Timer&>(*stamp->timer);
    // A plain record would be captured as an edge, which takes no time stamp.
    const unsigned flags = capturing ? CU_EVENT_RECORD_EXTERNAL : CU_EVENT_RECORD_DEFAULT;
    check(driver().cuEventRecordWithFlags(stamp->stop ? timer.stop : timer.start, stream, flags), "record a timer");
  }
}

bool starts_early(const backend::Command& command) {
  const auto* dispatch = std::get_if<backend::Dispatch>(&command.operation);
  return dispatch && static_cast<const Kernel*>(dispatch->kernel)->starts_early;
}

/// Makes the next captured node follow exactly these. If `early`, it is started while they end, which hides a part of
/// the cost of a launch.
void follow(CUstream stream, std::vector<CUgraphNode>& nodes, [[maybe_unused]] bool early) {
#if CUDA_VERSION >= 13000
  const std::vector edges(nodes.size(), CUgraphEdgeData{.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                                        .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC});
#endif
  check(driver().cuStreamUpdateCaptureDependencies(stream, nodes.data(),
#if CUDA_VERSION >= 13000
                                                   early ? edges.data() : nullptr,
#endif
                                                   nodes.size(), CU_STREAM_SET_CAPTURE_DEPENDENCIES),
        "order a graph");
}

/// The nodes that the next captured one would follow.
std::vector<CUgraphNode> capture_front(CUstream stream) {
  CUstreamCaptureStatus status{};
  const CUgraphNode* nodes = nullptr;
  [[maybe_unused]] const CUgraphEdgeData* edges = nullptr;
  std::size_t count = 0;
  check(driver().cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes,
#if CUDA_VERSION >= 13000
                                        &edges,
#endif
                                        &count),
        "query a graph");
  return {nodes, nodes + count};
}

}  // namespace

void enqueue(const backend::CommandList& list, CUstream stream) {
  for (const backend::Command& command : list.commands) enqueue_one(list, command, stream, false);
}

Graph::Graph(const Context& context, const backend::CommandList& list, CUstream idle)
    : graph_(context), executable_(context) {
  // Relaxed, so that no call by a library or by another thread spoils the capture.
  check(driver().cuStreamBeginCapture(idle, CU_STREAM_CAPTURE_MODE_RELAXED), "begin a graph");
  try {
    capture(list, idle);
  } catch (...) {
    driver().cuStreamEndCapture(idle, graph_.out());
    throw;
  }
  check(driver().cuStreamEndCapture(idle, graph_.out()), "end a graph");
  check(driver().cuGraphInstantiateWithFlags(executable_.out(), graph_, 0), "build a graph");
}

void Graph::capture(const backend::CommandList& list, CUstream idle) {
  last_nodes_.reserve(list.commands.size());
  std::vector<CUgraphNode> before;
  for (const backend::Command& command : list.commands) {
    before.clear();
    bool early = starts_early(command);
    for (const std::uint32_t earlier : list.dependencies.subspan(command.after.offset, command.after.size)) {
      before.insert(before.end(), last_nodes_[earlier].begin(), last_nodes_[earlier].end());
      early = early && starts_early(list.commands[earlier]);
    }

    follow(idle, before, early);
    enqueue_one(list, command, idle, true);
    last_nodes_.push_back(capture_front(idle));
  }
}

void Graph::launch(const backend::CommandList& list, std::span<const backend::Patch> patches, CUstream stream) {
  for (std::size_t i = 0; i < patches.size(); ++i) {
    const std::uint32_t index = patches[i].command;
    if (i > 0 && patches[i - 1].command == index) continue;
    const auto& dispatch = std::get<backend::Dispatch>(list.commands[index].operation);
    static_cast<CompiledKernel*>(dispatch.kernel)->update(list, dispatch, executable_, last_nodes_[index].front());
  }
  check(driver().cuGraphLaunch(executable_, stream), "launch a graph");
}

}  // namespace gimbal::hal::cuda
