#include "bind_groups.hpp"

namespace gimbal::hal::backend::webgpu {

std::size_t BindGroups::Hash::operator()(const Key& key) const {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(key.data()), key.size() * sizeof key[0]});
}

void BindGroups::add(std::uint32_t binding, const Range& range) {
  const Buffer& buffer = buffer_of(range);
  key_.insert(key_.end(), {buffer.id, range.offset, range.size});
  entries_.push_back({.binding = binding, .buffer = buffer.handle.get(), .offset = range.offset, .size = range.size});
}

void BindGroups::add(std::uint32_t binding, const Texture& texture) {
  key_.push_back(texture.id);
  entries_.push_back({.binding = binding, .textureView = texture.whole.get()});
}

void BindGroups::add(std::uint32_t binding, const Sampler& sampler) {
  key_.push_back(sampler.id);
  entries_.push_back({.binding = binding, .sampler = sampler.handle.get()});
}

WGPUBindGroup BindGroups::finish(const Layout& layout) {
  // Nothing tells which ones hold what has been destroyed, so all go when there are many.
  constexpr std::size_t most_kept = 8192;
  key_.push_back(layout.id);
  auto found = made_.find(key_);
  if (found == made_.end()) {
    if (made_.size() >= most_kept) made_.clear();
    const WGPUBindGroupDescriptor desc{
        .layout = layout.group.get(), .entryCount = entries_.size(), .entries = entries_.data()};
    found = made_.emplace(key_, wgpuDeviceCreateBindGroup(gpu_.device.get(), &desc)).first;
  }

  key_.clear();
  entries_.clear();
  return found->second.get();
}

}  // namespace gimbal::hal::backend::webgpu
