#include "planted.kernel.hpp"
#include "support.hpp"

namespace gimbal::test {
namespace {

class Check : public testing::Test {
protected:
  template <class Kernel, class... Arguments>
  void run(const Kernel& kernel, std::uint64_t count, const Arguments&... arguments) {
    hal::Commands commands = device.record();
    commands.dispatch(kernel, count, arguments...);
    device.submit(commands);
    device.wait();
  }

  /// The message of the Error that the dispatch throws, from the file's name on.
  template <class... Arguments> std::string fault(const Arguments&... arguments) {
    try {
      run(arguments...);
    } catch (const Error& error) {
      std::string text = error.what();
      for (std::size_t at = 0; (at = text.find("planted.kernel", at)) != std::string::npos; ++at) {
        const std::size_t start = text.rfind(' ', at) + 1;
        text.erase(start, at - start);
        at = start;
      }
      return text;
    }
    return "no fault";
  }

  hal::Device device = hal::Device::open({.backend = "check"});
  hal::Buffer<float> floats = device.create_buffer<float>({.count = 128});
  hal::Buffer<float> results = device.create_buffer<float>({.count = 128});
  hal::Buffer<std::uint32_t> words = device.create_buffer<std::uint32_t>({.count = 128});
};

TEST_F(Check, FindsAnIndexPastAView) {
  EXPECT_EQ(fault(kernels::past_the_view, 10, floats.view(3, 10), results),
            "planted.kernel:4: in kernel 'past_the_view', index out of range: item 9 uses index 10 of 'x', which has "
            "10 elements");
}

TEST_F(Check, FindsANegativeIndexInAFunction) {
  EXPECT_EQ(fault(kernels::before_the_array, 3, results),
            "planted.kernel:8: in kernel 'before_the_array', index out of range: item 2 uses index -1 of 'values', "
            "which has 3 elements");
}

TEST_F(Check, FindsAnIndexPastARowOfSharedMemory) {
  EXPECT_EQ(fault(kernels::past_shared, 1, results),
            "planted.kernel:14: in kernel 'past_shared', index out of range: lane 8 of group 0 uses index 8 of 'tile', "
            "which has 8 elements");
}

TEST_F(Check, FindsSharedMemoryThatOnlyAnEarlierGroupWrote) {
  EXPECT_EQ(fault(kernels::unwritten, 2, results),
            "planted.kernel:20: in kernel 'unwritten', unwritten shared memory: lane 23 of group 1 reads 'part' at "
            "byte 160 before any lane has written it");
}

TEST_F(Check, FindsARaceBetweenLanes) {
  EXPECT_EQ(
      fault(kernels::missing_barrier, 1, floats),
      "planted.kernel:28: in kernel 'missing_barrier', race between lanes: lane 1 of group 0 writes 'part' at byte 4, "
      "which lane 0 of group 0 reads at planted.kernel:27. Move one access to a later block, or make both atomic");
}

TEST_F(Check, FindsARaceBetweenItems) {
  EXPECT_EQ(fault(kernels::lost_update, 6, words),
            "planted.kernel:32: in kernel 'lost_update', race between items: item 5 writes bins[0], which item 0 "
            "writes at planted.kernel:32. Move one access to a later dispatch, or make both atomic");
}

TEST_F(Check, FindsARaceBetweenGroups) {
  EXPECT_EQ(fault(kernels::across_groups, 1, words), "no fault");
  EXPECT_EQ(fault(kernels::across_groups, 2, words),
            "planted.kernel:36: in kernel 'across_groups', race between groups: group 1 reads x[0], which lane 0 of "
            "group 0 writes at planted.kernel:35. Move one access to a later dispatch, or make both atomic");
}

TEST_F(Check, FindsAPlainReadBesideAnAtomic) {
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "item 1 atomically changes counter[0], which item 0 reads",
                         [&] { run(kernels::read_beside_atomic, 2, words.view(0, 1), words.view(1)); }));
}

TEST_F(Check, FindsADivisionByZero) {
  EXPECT_EQ(fault(kernels::zero_divisor, 3, words),
            "planted.kernel:44: in kernel 'zero_divisor', item 2 divides an integer by zero");
}

TEST_F(Check, PassesAtomicsAndSeparateComponentsAfterAFault) {
  ASSERT_NE(fault(kernels::lost_update, 6, words.view(1)), "no fault");
  const auto pairs = device.create_buffer<pairs::Pair>({.count = 3});
  run(kernels::own_components, 3, pairs, words);
  run(kernels::own_components, 3, pairs, words);
  EXPECT_EQ(device.read(words)[0], 24U);
  EXPECT_EQ(device.read(pairs)[2].key, 6);
  EXPECT_EQ(device.read(pairs)[2].value, (float4{1, 2, 3, 3}));
}

TEST_F(Check, PassesAnIndexThatWrapsIntoRange) {
  EXPECT_EQ(fault(kernels::wrapping_offset, 128, floats, results, ~2U), "no fault");
}

}  // namespace
}  // namespace gimbal::test
