#pragma once

#include "context.hpp"

namespace gimbal::hal::opencl {

class Buffer : public backend::Buffer {
public:
  Buffer(Context& context, std::uint64_t size, bool mapped);
  Buffer(Context& context, const backend::ExternalMemory& external);
  ~Buffer() override;

  cl_mem memory() const { return memory_.get(); }
  bool imported() const { return imported_; }
  /// The host's address while the host has the buffer, else null. Copies can go straight through it.
  std::byte* host() const { return host_; }
  /// Hands the buffer to the host. No submitted work may use it.
  std::byte* map();
  /// Hands it to the device, for what follows on `queue`.
  void unmap(cl_command_queue queue);

private:
  void allocate(bool mapped);

  Context& context_;
  std::uint64_t size_ = 0;
  std::shared_ptr<void> shared_memory_;  ///< The SVM allocation behind `memory_`, if any.
  Held<cl_mem> memory_;
  std::byte* host_ = nullptr;
  bool coherent_ = false;  ///< Fine-grained SVM, which both sides can use without a handover.
  bool imported_ = false;
};

inline Buffer& buffer_of(const backend::Range& range) { return *static_cast<Buffer*>(range.buffer); }

}  // namespace gimbal::hal::opencl
