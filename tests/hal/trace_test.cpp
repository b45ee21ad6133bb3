// hal::Trace, read back as JSON.
#include <gimbal/hal/trace.hpp>

#include <filesystem>
#include <thread>

#include "fake_backend.hpp"
#include "support.hpp"
#include "trace_file.hpp"
#include "traced.kernel.hpp"

namespace gimbal::test {
namespace {

using Names = std::vector<std::string>;

class Traced : public OnDevice {
protected:
  TemporaryFolder folder;
  const std::string path = folder / "trace.json";
};

TEST_P(Traced, NamesEachCommandOfEachReplayAndChangesNoResult) {
  if (!device.info().capabilities.timers) GTEST_SKIP() << "the device has no timers";
  const auto x = device.create_buffer<std::uint32_t>({.count = 1000});
  const auto y = device.create_buffer<std::uint32_t>({.count = 1000});
  hal::Value<std::uint32_t> digit;
  hal::Commands commands = device.record();
  commands.dispatch(kernels::append_digit, 1000, x, digit);
  commands.copy(x, y);
  const auto append = [&](std::initializer_list<std::uint32_t> digits) {
    for (const std::uint32_t next : digits) {
      digit.set(next);
      device.submit(commands);
    }
  };
  append({1, 2, 3});
  {
    const hal::Trace trace(path);
    append({4, 5, 6});  // Nothing but the trace waits for these.
  }
  append({6, 7, 8});
  EXPECT_EQ(device.read(y), std::vector<std::uint32_t>(1000, 123456678));

  const TraceFile file(path);
  EXPECT_EQ(file.names_on(GetParam() + ":"),
            (Names{"append_digit", "copy", "append_digit", "copy", "append_digit", "copy"}));
  const std::vector<TraceFile::Span> submits = file.spans_on("thread");
  const std::vector<TraceFile::Span> work = file.spans_on(GetParam());
  ASSERT_EQ(submits.size(), 3);
  for (std::size_t i = 0; i < work.size(); ++i) {
    EXPECT_GE(work[i].start, submits[i / 2].start);
    EXPECT_GE(work[i].start + 1e-6, i == 0 ? 0 : work[i - 1].start + work[i - 1].length);
  }
  EXPECT_GT(work[0].length + work[2].length + work[4].length, 0);
}

TEST_P(Traced, LeavesTheCallersTimersWorkingAndSumsUpAVeryLongSubmission) {
  if (!device.info().capabilities.timers) GTEST_SKIP() << "the device has no timers";
  const auto x = device.create_buffer<std::uint32_t>({.count = 4});
  const hal::Timer timer = device.create_timer();
  device.wait();
  hal::Trace trace(path);
  hal::Commands commands = device.record();
  commands.start(timer);
  for (std::uint32_t i = 0; i < 1100; ++i) commands.fill(x, i);
  commands.stop(timer);
  device.submit(commands);
  EXPECT_GT(device.seconds(timer), 0);
  trace.finish();
  EXPECT_EQ(device.read(x)[3], 1099);
  const Names names = TraceFile(path).names_on(GetParam());
  ASSERT_EQ(names.size(), 1024);
  EXPECT_EQ(names.back(), "78 more commands");
}

GIMBAL_ON_COMPUTE_BACKENDS(Traced);

class TracedDrawing : public OnRenderDevice {};

TEST_P(TracedDrawing, APassIsOneSpanWithItsLabel) {
  const TemporaryFolder folder;
  const hal::Texture texture = device.create_texture({.width = 4, .height = 4});
  hal::Trace trace(folder / "trace.json");
  hal::Commands commands = device.record();
  for (const char* label : {"\"sky\" {} %s\\", ""}) {
    commands.begin_pass(
        {.colors = {{{.image = {texture}, .clear = std::array{1.0F, 1.0F, 1.0F, 1.0F}}}}, .label = label});
    commands.end_pass();
  }
  device.submit(commands);
  trace.finish();
  EXPECT_EQ(TraceFile(folder / "trace.json").names_on(GetParam()), (Names{"\"sky\" {} %s\\", "pass"}));
  EXPECT_EQ(device.read_pixels({texture})[0], std::byte{255});
}

GIMBAL_ON_RENDER_BACKENDS(TracedDrawing);

class Tracing : public testing::Test {
protected:
  TemporaryFolder folder;
  const std::string path = folder / "trace.json";
};

TEST_F(Tracing, EachThreadAndDeviceHasATrack) {
  const auto work = [] {
    const hal::Trace::Span span("work");
    const hal::Device device = hal::Device::open({.backend = "cpu"});
    hal::Commands commands = device.record();
    commands.fill(device.create_buffer<int>({.count = 4}));
    device.submit(commands);
  };
  hal::Trace trace(path);
  std::thread other(work);
  work();
  other.join();
  trace.finish();
  std::set<int> tracks;
  for (const TraceFile::Span& span : TraceFile(path).spans_on(""))
    if (span.name == "work" || span.name == "fill") tracks.insert(span.track);
  EXPECT_EQ(tracks.size(), 4);
}

TEST_F(Tracing, AnyBytesMakeAName) {
  hal::Trace trace(path);
  for (const std::string& name : Names{"a\n\t\"}],", "caf\xC3\xA9", "caf\xE9", {"a\0b", 3}, std::string(9999, '\1')})
    const hal::Trace::Span span(name);
  trace.finish();
  EXPECT_EQ(TraceFile(path).names_on("thread"),
            (Names{"a\n\t\"}],", "caf\xC3\xA9", "caf\xEF\xBF\xBD", {"a\0b", 3}, std::string(256, '\1')}));
}

TEST_F(Tracing, AFailedRunStillWritesItsFile) {
  const auto run = [&] {
    const hal::Trace trace(path);
    const hal::Trace::Span span("doomed");
    const hal::Device device = Fake::open();
    fake.fail_at = fake.calls;
    fake.stays_failed = true;
    device.create_buffer<int>({.count = 1});
  };
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, "unplugged", run));
  EXPECT_EQ(TraceFile(path).names_on("thread"), (Names{"open a device", "doomed"}));
}

TEST_F(Tracing, StopsAtItsLimitAndSaysSo) {
  constexpr std::size_t count = 90'000;
  const std::string name(256, '\1');  // Six bytes each, in JSON.
  hal::Trace trace(path);
  for (std::size_t i = 0; i < count; ++i) const hal::Trace::Span span(name);
  testing::internal::CaptureStderr();
  trace.finish();
  EXPECT_NE(testing::internal::GetCapturedStderr().find("is full at 128 MiB"), std::string::npos);
  EXPECT_NEAR(static_cast<double>(std::filesystem::file_size(path)), (128 << 20) - 4096, 4096);
}

TEST_F(Tracing, MisuseIsRefusedBeforeTheWork) {
  EXPECT_TRUE(fails_with(ErrorCode::io, "there is no folder", [&] { const hal::Trace trace(folder / "no/t.json"); }));
  EXPECT_TRUE(fails_with(ErrorCode::io, "it is a folder", [&] { const hal::Trace trace(folder.path()); }));
  hal::Trace trace(path);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "another Trace", [&] { const hal::Trace other(path); }));
  hal::Trace("").finish();
  { const hal::Trace::Span span("still on"); }
  trace.finish();
  EXPECT_EQ(TraceFile(path).names_on("thread"), Names{"still on"});
}

}  // namespace
}  // namespace gimbal::test
