#pragma once

#include "resources.hpp"

namespace gimbal::hal::backend::vulkan {

/// One side of a barrier.
struct Scope {
  VkPipelineStageFlags stages = 0;
  VkAccessFlags access = 0;
};

inline constexpr Scope transfer_scope{VK_PIPELINE_STAGE_TRANSFER_BIT,
                                      VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
inline constexpr Scope device_scope{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                    VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};

class Recording;

/// Holds one level of one layer in a layout for transfers, from its construction to the end of the scope.
class InTransfer {
public:
  enum Role {
    source,
    target,
    whole_target  ///< Every pixel will be written, so the old ones need not be kept.
  };
  InTransfer(const Recording& recording, const Image& of, Role role);
  InTransfer(const InTransfer&) = delete;
  InTransfer& operator=(const InTransfer&) = delete;
  ~InTransfer();

  const VkImage image;
  const VkImageLayout layout;
  const VkImageSubresourceLayers layers;

private:
  void change(VkImageLayout from, VkImageLayout to) const;
  const Recording& recording_;
};

/// A command buffer with the descriptors and uniform data that it reads. It keeps its memory when recorded again.
class Recording {
public:
  /// A replayable one may be submitted while it runs, and has its data in the device's memory.
  Recording(Context& context, bool replayable);
  void begin();
  /// Ends in a barrier, so that later submissions and the host see the list's writes.
  void record(const CommandList& list);
  void end() const;

  /// Records the writing of a replay's data: all of it, or only the patches.
  void upload(const Recording& replay, std::span<const std::byte> data);
  void patch(const Recording& replay, std::span<const std::byte> data, std::span<const Patch> patches) const;
  void barrier(Scope before, Scope after) const;
  void change_layout(VkImage image, const VkImageSubresourceRange& range, VkImageLayout from, VkImageLayout to,
                     Scope before, Scope after) const;
  VkCommandBuffer commands() const { return commands_; }

private:
  class Translator;
  void store(std::span<const std::byte> data);
  void reserve_descriptors(std::uint32_t sets, std::span<VkDescriptorPoolSize, 3> needed);

  Context& context_;
  const Api& vk_;
  bool replayable_;
  std::optional<Buffer> data_;
  Unique<VkDescriptorPool> descriptors_;
  std::uint32_t set_capacity_ = 0;
  std::array<std::uint32_t, 3> descriptor_capacity_{};
  Unique<VkCommandPool> pool_;
  VkCommandBuffer commands_{};
  std::vector<VkBufferMemoryBarrier> handovers_;  ///< One for each buffer of the list that another API shares.
};

}  // namespace gimbal::hal::backend::vulkan
