#pragma once

#include <unordered_map>

#include "resources.hpp"

namespace gimbal::hal::backend::webgpu {

/// Keeps the bind groups that were made, since making one costs more than the command that uses it. Call `add` for each
/// binding, and then `finish`.
class BindGroups {
public:
  explicit BindGroups(const Gpu& gpu) : gpu_(gpu) {}

  void add(std::uint32_t binding, const Range& range);
  void add(std::uint32_t binding, const Texture& texture);
  void add(std::uint32_t binding, const Sampler& sampler);
  /// The result is valid until the next call.
  WGPUBindGroup finish(const Layout& layout);

private:
  using Key = std::vector<std::uint64_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const;
  };

  const Gpu& gpu_;
  Key key_;
  std::vector<WGPUBindGroupEntry> entries_;
  std::unordered_map<Key, Unique<WGPUBindGroup>, Hash> made_;
};

}  // namespace gimbal::hal::backend::webgpu
