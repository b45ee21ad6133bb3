// What a pass takes with it, and what it leaves behind.
#include "studio.hpp"

namespace gimbal {
namespace {

using Passes = Studio;
GIMBAL_ON_RENDER_BACKENDS(Passes);

TEST_P(Passes, ValidationSpoilsWhatIsDiscarded) {
  const auto target = device.own(device.create_texture({}));
  const auto after = [&](const hal::ColorTarget& color) {
    device.write_pixels(target.get(), std::array<std::byte, 4>{});
    hal::Commands commands = device.record();
    commands.begin_pass({.colors = {color}});
    commands.end_pass();
    device.submit(commands);
    return device.read_pixels(target.get());
  };
  const std::vector<std::byte> magenta{std::byte{255}, {}, std::byte{255}, std::byte{255}};

  EXPECT_EQ(after({.image = target.get()}), std::vector<std::byte>(4));
  EXPECT_EQ(after({.image = target.get(), .store = false}), magenta);
  if (device.info().kind == hal::DeviceKind::software) {  // A real GPU may go on to spoil it in a way of its own.
    EXPECT_EQ(after({.image = target.get(), .load = false}), magenta);
  }
}

}  // namespace
}  // namespace gimbal
