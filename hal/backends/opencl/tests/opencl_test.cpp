// The back end on a plain OpenCL 1.2 device. This program's own definitions of a few calls come before the loader's,
// so that the installed device seems to be one.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <gimbal/conformance/conformance.hpp>
#include <support.hpp>

#include <cstring>
#include <numeric>

#include "numbering.kernel.hpp"

namespace {

struct Pretence {
  std::size_t lanes_along_x = 256;
  std::size_t lanes_of_a_kernel = 256;
  int sub_buffers = 0;
  int waits = 0;
} pretence;

template <class Function> Function* loaders(const char* name) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(loader, name));
}
#define LOADERS(function) loaders<decltype(function)>(#function)

template <class T> cl_int answer(const T& value, std::size_t room, void* to, std::size_t* size) {
  if (size) *size = sizeof value;
  if (to && room < sizeof value) return CL_INVALID_VALUE;
  if (to) std::memcpy(to, &value, sizeof value);
  return CL_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, std::size_t room, void* to, std::size_t* size) {
  switch (what) {
    case CL_DEVICE_VERSION:
      return answer("OpenCL 1.2 plain", room, to, size);
    case CL_DEVICE_EXTENSIONS:
      return answer("", room, to, size);
    case CL_DEVICE_SVM_CAPABILITIES:
      return CL_INVALID_VALUE;
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return answer(std::array<std::size_t, 3>{pretence.lanes_along_x, 1, 1}, room, to, size);
    case CL_DEVICE_MAX_PARAMETER_SIZE:
      return answer(std::size_t{1024}, room, to, size);
    default:
      return LOADERS(clGetDeviceInfo)(device, what, room, to, size);
  }
}

cl_int clGetKernelWorkGroupInfo(cl_kernel, cl_device_id, cl_kernel_work_group_info what, std::size_t room, void* to,
                                std::size_t* size) {
  return what == CL_KERNEL_WORK_GROUP_SIZE ? answer(pretence.lanes_of_a_kernel, room, to, size) : CL_INVALID_VALUE;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                              const std::size_t* items, const std::size_t* lanes, cl_uint count, const cl_event* after,
                              cl_event* event) {
  if (*lanes > pretence.lanes_of_a_kernel) return CL_INVALID_WORK_GROUP_SIZE;
  return LOADERS(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, lanes, count, after, event);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void* region,
                         cl_int* status) {
  ++pretence.sub_buffers;
  return LOADERS(clCreateSubBuffer)(buffer, flags, type, region, status);
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  ++pretence.waits;
  return LOADERS(clWaitForEvents)(count, events);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace gimbal::hal {
namespace {

class PlainOpenCl : public test::OnDevice {
protected:
  PlainOpenCl() { pretence = {}; }
};

INSTANTIATE_TEST_SUITE_P(, PlainOpenCl, testing::Values("opencl"), test::parameter_name);

TEST_P(PlainOpenCl, ConformsWithoutSharedVirtualMemory) {
  ASSERT_FALSE(device.info().capabilities.doubles);
  for (const char* group : {"buffers.", "commands.", "native."})
    conformance::run("opencl", group, [](const conformance::Result& result) {
      EXPECT_NE(result.outcome, conformance::Outcome::failed) << result.name << ": " << result.message;
    });
}

TEST_P(PlainOpenCl, LimitsLanesToThoseAlongX) {
  EXPECT_EQ(device.info().limits.lanes, 256U);
  pretence.lanes_along_x = 128;
  EXPECT_TRUE(test::fails_with(ErrorCode::unavailable, "256 lanes", [&] { open(); }));
}

TEST_P(PlainOpenCl, FitsGroupsToAKernelsRegisters) {
  pretence.lanes_of_a_kernel = 96;
  std::vector<std::uint32_t> wanted(1000);
  std::iota(wanted.begin(), wanted.end(), 0);
  const auto numbers = device.create_buffer<std::uint32_t>({.count = wanted.size()});
  Commands commands = device.record();
  EXPECT_TRUE(test::fails_with(ErrorCode::limit_exceeded, "allow 96",
                               [&] { commands.dispatch(kernels::number_lanes, 1, numbers); }));
  commands.dispatch(kernels::number_items, wanted.size(), numbers);
  device.submit(commands);
  EXPECT_EQ(device.read(numbers), wanted);
}

// Using a buffer and a sub-buffer of it in one kernel is undefined.
TEST_P(PlainOpenCl, GivesANativeKernelNoBufferBesideAPartOfIt) {
  const NativeKernel<In<int>, Out<int>> copy(
      {.language = "opencl",
       .source = "__kernel void copy(__global const int* from, __global int* to) { *to = *from; }",
       .entry = "copy",
       .lanes = 1});
  const std::uint32_t far = device.info().limits.view_alignment;
  const auto buffer = device.create_buffer<int>({.count = far + 1, .data = std::array{7}});
  Commands commands = device.record();
  commands.dispatch(copy, 1, buffer.view(0, 1), buffer.view(far, 1));
  device.submit(commands);
  EXPECT_EQ(device.read(buffer).back(), 7);
  EXPECT_EQ(pretence.sub_buffers, 2);
}

// Asking for an event's status makes no write visible.
TEST_P(PlainOpenCl, WaitsForWorkThatItSawFinish) {
  Commands commands = device.record();
  commands.fill(device.create_buffer<int>({.count = 1, .mapped = true}), 1);
  const auto ticket = device.submit(commands);
  pretence.waits = 0;
  while (!device.finished(ticket)) {
  }
  EXPECT_GT(pretence.waits, 0);
}

}  // namespace
}  // namespace gimbal::hal
