#include "memory.hpp"

namespace gimbal::hal::opencl {

Buffer::Buffer(Context& context, std::uint64_t size, bool mapped) : context_(context), size_(size) {
  // Drivers promise more than they have, and fail at some later launch.
  const auto capacity = query<cl_ulong>(context.device, CL_DEVICE_GLOBAL_MEM_SIZE);
  if (context.allocated_bytes + size > capacity)
    fail(ErrorCode::out_of_memory, "{} of the device's {} bytes are in use", context.allocated_bytes, capacity);
  try {
    allocate(mapped);
  } catch (const Error& error) {
    // Drivers have several codes for it.
    throw Error(error.code() == ErrorCode::limit_exceeded ? ErrorCode::out_of_memory : error.code(), error.what());
  }
  mappable = mapped;
  context.allocated_bytes += size;
}

void Buffer::allocate(bool mapped) {
  constexpr std::string_view action = "allocate memory";
  cl_context context = context_.handle.get();
  cl_mem_flags flags = CL_MEM_READ_WRITE;
  auto svm = mapped ? query<cl_device_svm_capabilities>(context_.device, CL_DEVICE_SVM_CAPABILITIES) : 0;
  if (svm != 0 && later_calls().allocate_shared) {
    coherent_ = (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
    void* address =
        later_calls().allocate_shared(context, flags | (coherent_ ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0), size_, 0);
    if (!address) fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, action);
    shared_memory_ = {address, [context](void* memory) { later_calls().free_shared(context, memory); }};
    if (coherent_) host_ = static_cast<std::byte*>(address);
    flags |= CL_MEM_USE_HOST_PTR;
  } else if (mapped) {
    flags |= CL_MEM_ALLOC_HOST_PTR;
  }
  memory_ = create(action, {}, clCreateBuffer, context, flags, size_, shared_memory_.get());

  // Memory is found at the first use, so use it now.
  const cl_uint zero = 0;
  cl_command_queue queue = context_.side_queue.get();
  check(clEnqueueFillBuffer(queue, memory(), &zero, sizeof zero, 0, sizeof zero, 0, nullptr, nullptr), action);
  check(clFinish(queue), action);
}

Buffer::Buffer(Context& context, const backend::ExternalMemory& external) : context_(context), imported_(true) {
  backend::Import import(external);
  constexpr cl_mem_properties device_list = 0x2051;  // Its name differs between releases of the headers.
  const std::array<cl_mem_properties, 6> properties{CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
                                                    static_cast<cl_mem_properties>(external.handle),
                                                    device_list,
                                                    reinterpret_cast<cl_mem_properties>(context.device),
                                                    0,
                                                    0};
  memory_ = create("import memory", {}, later_calls().create_buffer, context.handle.get(), properties.data(),
                   CL_MEM_READ_WRITE, external.size, nullptr);
  import.taken();
}

Buffer::~Buffer() {
  if (host_ && !coherent_) {
    clEnqueueUnmapMemObject(context_.side_queue.get(), memory(), host_, 0, nullptr, nullptr);
    clFinish(context_.side_queue.get());
  }
  context_.allocated_bytes -= size_;
}

std::byte* Buffer::map() {
  if (host_) return host_;
  cl_int status = CL_SUCCESS;
  void* address = clEnqueueMapBuffer(context_.side_queue.get(), memory(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size_,
                                     0, nullptr, nullptr, &status);
  check(status, "map a buffer");
  host_ = static_cast<std::byte*>(address);
  return host_;
}

void Buffer::unmap(cl_command_queue queue) {
  if (!host_ || coherent_) return;
  check(clEnqueueUnmapMemObject(queue, memory(), host_, 0, nullptr, nullptr), "unmap a buffer");
  host_ = nullptr;
}

}  // namespace gimbal::hal::opencl
