// The back end under test computes, and each back end that renders draws from what it wrote.
#include "harness.hpp"
#include "sharing.kernel.hpp"
#include "sharing_tile.frag.hpp"
#include "sharing_tile.vert.hpp"

#include <algorithm>
#include <cstring>

namespace gimbal::conformance {
namespace {

constexpr std::uint32_t tile_side = 64;
constexpr std::uint32_t tile_count = tile_side * tile_side;
using Colours = std::vector<std::uint32_t>;

void recolour_on_host(Colours& colours, std::uint32_t frame) {
  for (std::uint32_t i = 0; i < colours.size(); ++i) colours[i] = colours[i] * 1664525U + i * 2654435761U + frame;
}

/// Calls `body` with the device under test if it renders, and with a new device of each back end that does.
void for_each_renderer(const Context& t, const std::function<void(const hal::Device&)>& body) {
  std::vector<std::string> seen;
  for (const hal::Adapter& adapter : hal::list_adapters()) {
    if (!adapter.render || !adapter.automatic || std::ranges::count(seen, adapter.backend) != 0) continue;
    seen.push_back(adapter.backend);
    body(t.open({.backend = fmt::format("{}:{}", adapter.backend, adapter.index), .render = true}));
  }
  if (t.device.info().render) body(t.device);
  if (seen.empty() && !t.device.info().render) t.skip("no back end renders");
}

/// A recording that draws each colour as one pixel.
class Tiles {
public:
  Tiles(const hal::Device& device, hal::View<std::uint32_t> colours)
      : device_(device),
        target_(device.own(device.create_texture({.width = tile_side, .height = tile_side}))),
        pipeline_(device.own(device.create_pipeline({.vertex = &shaders::sharing_tile_vert,
                                                     .fragment = &shaders::sharing_tile_frag,
                                                     .buffers = {{{.stride = 4, .per_instance = true}}},
                                                     .attributes = {{{hal::VertexFormat::unorm8x4}}},
                                                     .primitive = hal::Primitive::triangle_strip}))),
        commands_(device.record()) {
    commands_.begin_pass({.colors = {{{.image = target_.get(), .clear = std::array<float, 4>{}}}}});
    commands_.draw({.pipeline = pipeline_, .vertices = {colours}, .count = 4, .instances = tile_count});
    commands_.end_pass();
  }

  void draw() { device_.submit(commands_); }

  Colours picture() const {
    const std::vector<std::byte> pixels = device_.read_pixels(target_.get());
    Colours colours(tile_count);
    std::memcpy(colours.data(), pixels.data(), pixels.size());
    return colours;
  }

private:
  hal::Device device_;
  hal::Owned<hal::Texture> target_;
  hal::Owned<hal::Pipeline> pipeline_;
  hal::Commands commands_;
};

void check_frames(const Context& t, const hal::Device& render, const hal::SharedBuffer<std::uint32_t>& shared) {
  const std::string how = fmt::format("{} by {}:", render.info().backend, to_string(shared.sharing()));
  Colours expected(t.device.count(shared.compute()));
  t.expect_equal(render.read(shared.render()), expected, how + " new colour");

  hal::Value<std::uint32_t> frame;
  hal::Commands step = t.device.record();
  step.dispatch(sharing_kernels::recolour, expected.size(), shared.compute(), frame);
  Tiles tiles(render, shared.render().view(expected.size() - tile_count));
  for (std::uint32_t i = 1; i <= 5; ++i) {
    frame.set(i);
    t.device.submit(step);
    shared.publish();
    tiles.draw();
    recolour_on_host(expected, i);
    // The next frame is computed before this one is looked at, and must not show in it.
    t.device.submit(step);
    t.expect_equal(tiles.picture(), Colours(expected.end() - tile_count, expected.end()), how + " pixel");
    recolour_on_host(expected, i);
  }
  shared.publish();
  t.expect_equal(render.read(shared.render()), expected, how + " colour");
}

void check_partial_publish(const Context& t, const hal::Device& render) {
  const hal::SharedBuffer<std::uint32_t> shared(t.device, render, {.count = 1000});
  Colours expected(1000);
  t.dispatch(sharing_kernels::recolour, 1000, shared.compute(), 7U);
  recolour_on_host(expected, 7);
  shared.publish(333);
  expected.resize(333);
  t.expect_equal(render.read(shared.render().view(0, 333)), expected, "published colour");
  t.expect_error(ErrorCode::out_of_range, "", [&] { shared.publish(1001); });
}

void check_lifetimes(const Context& t, const hal::Device& render) {
  const std::uint64_t before = t.device.allocated_bytes() + render.allocated_bytes();
  for (const std::uint64_t count : {0, 1, 5, 100000}) {
    const hal::SharedBuffer<std::uint32_t> shared(t.device, render, {.count = count});
    t.dispatch(sharing_kernels::recolour, count, shared.compute(), 3U);
    shared.publish();
    Colours expected(count);
    recolour_on_host(expected, 3);
    t.expect_equal(render.read(shared.render()), expected, "colour");
    t.dispatch(sharing_kernels::recolour, count, shared.compute(), 4U);  // Still in flight when the buffer goes.
  }
  t.expect(t.device.allocated_bytes() + render.allocated_bytes() == before, "shared buffers are freed");
}

CONFORMANCE(sharing, every_renderer_draws_what_was_published) {
  for_each_renderer(t, [&](const hal::Device& render) {
    // Longer than one page of an export, and no multiple of one.
    constexpr std::uint64_t count = 600001;
    const hal::SharedBuffer<std::uint32_t> best(t.device, render, {.count = count, .label = "best"});
    const hal::SharedBuffer<std::uint32_t> staged(t.device, render,
                                                  {.count = count, .interop = false, .label = "staged"});
    t.note(fmt::format("{}: {}", render.info().backend, to_string(best.sharing())));
    const bool same = render == t.device;
    t.expect((best.sharing() == hal::Sharing::same) == same, "only one device shares one buffer");
    t.expect(staged.sharing() == (same ? hal::Sharing::same : hal::Sharing::copy), "interop can be turned off");
    check_frames(t, render, best);
    if (best.sharing() != staged.sharing()) check_frames(t, render, staged);
    check_partial_publish(t, render);
    check_lifetimes(t, render);
  });
}

}  // namespace
}  // namespace gimbal::conformance
