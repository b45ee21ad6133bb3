#include "cub_overrides.hpp"

#include "../kernel.hpp"
#include "../memory.hpp"
#include "cub_calls.hpp"

#include <gimbal/hal/backend_overrides.hpp>

#include <cstring>

namespace gimbal::hal::cuda {
namespace {

using backend::ScanOverride;
using backend::SortOverride;
using CubViews = std::array<std::uint32_t*, SortOverride::workspace + 1>;

const char* call_cub(const SortOverride& sort, CubCall& call, const CubViews& views) {
  const CubPairs pairs{views[sort.keys], views[sort.values], views[sort.spare_keys], views[sort.spare_values]};
  return sort.has_values != 0 ? cub_sort(call, pairs, sort.count, sort.bits) : "only pairs are compiled";
}

const char* call_cub(const ScanOverride& scan, CubCall& call, const CubViews& views) {
  const std::uint32_t* from = views[scan.from] != nullptr ? views[scan.from] : views[scan.to];
  return cub_scan(call, views[scan.to], from, scan.count, scan.inclusive != 0);
}

template <class Description> class CubKernel final : public Kernel {
public:
  explicit CubKernel(const Description& description) : description_(description) {}

  static std::unique_ptr<backend::Kernel> create(std::span<const std::byte> bytes) {
    Description description;
    if (bytes.size() != sizeof description) return nullptr;
    std::memcpy(&description, bytes.data(), sizeof description);
    CubCall query;
    if (call_cub(description, query, {}) != nullptr || query.workspace_bytes > description.workspace_bytes)
      return nullptr;
    return std::make_unique<CubKernel>(description);
  }

  void launch(const backend::CommandList& list, const backend::Dispatch& dispatch, CUstream stream) override {
    CubViews views{};
    for (std::uint32_t i = 0; i <= Description::workspace; ++i)
      views[i] = reinterpret_cast<std::uint32_t*>(address(list.views[dispatch.views.offset + i]));
    CubCall call{views[Description::workspace], description_.workspace_bytes, stream};
    if (const char* failure = call_cub(description_, call, views))
      throw Error(ErrorCode::driver, "CUB cannot " + std::string(Description::operation) + ": " + failure);
  }

private:
  Description description_;
};

}  // namespace

std::unique_ptr<backend::Kernel> create_cub_override(std::string_view operation,
                                                     std::span<const std::byte> description) {
  if (operation == SortOverride::operation) return CubKernel<SortOverride>::create(description);
  if (operation == ScanOverride::operation) return CubKernel<ScanOverride>::create(description);
  return nullptr;
}

}  // namespace gimbal::hal::cuda
