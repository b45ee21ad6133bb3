#include "web_page.hpp"

#ifndef __EMSCRIPTEN__

void gimbal::sandbox::detail::fetch_demo_files(const std::string& /*demo*/) {}
void gimbal::sandbox::detail::offer_download(const std::string& /*path*/) {}

#else

#include <emscripten.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "shell/shell.hpp"

// Calls a method of the page, with JSON in both directions. The rest of the page runs while this waits.
// clang-format off
EM_JS_DEPS(gimbal_page, "$UTF8ToString,$stringToNewUTF8");
EM_ASYNC_JS(char*, gimbal_ask_page, (const char* method, const char* argument), {
  const answer = await Module.page[UTF8ToString(method)](JSON.parse(UTF8ToString(argument)));
  return stringToNewUTF8(JSON.stringify(answer ?? null));
})
// clang-format on

namespace gimbal::sandbox::detail {
namespace {

using nlohmann::json;

json ask_page(const char* method, const json& argument = {}) {
  const std::string text = argument.dump(-1, ' ', false, json::error_handler_t::replace);
  const std::unique_ptr<char, decltype(&std::free)> answer(gimbal_ask_page(method, text.c_str()), std::free);
  return json::parse(answer.get());
}

/// The page names keys as the browser does, and numbers the buttons of the mouse and the gamepad in the order of `Key`.
std::optional<Key> key_named(std::string_view code) {
  const auto after = [](Key first, int places) { return static_cast<Key>(static_cast<int>(first) + places); };
  if (code.size() == 4 && code.starts_with("Key")) return after(Key::a, code[3] - 'A');
  if (code.starts_with("Digit")) return after(Key::digit0, code.back() - '0');
  if (code.starts_with("Mouse")) return after(Key::mouse_left, code.back() - '0');
  for (int i = 0; i < 12; ++i) {
    if (code == fmt::format("F{}", i + 1)) return after(Key::f1, i);
    if (code == fmt::format("Pad{}", i)) return after(Key::pad_south, i);
  }

  // clang-format off
  constexpr std::pair<std::string_view, Key> others[]{
      {"Space", Key::space}, {"Enter", Key::enter}, {"NumpadEnter", Key::enter}, {"Escape", Key::escape},
      {"Tab", Key::tab}, {"Backspace", Key::backspace}, {"Delete", Key::del}, {"Home", Key::home}, {"End", Key::end},
      {"ArrowLeft", Key::left}, {"ArrowRight", Key::right}, {"ArrowUp", Key::up}, {"ArrowDown", Key::down},
      {"Shift", Key::shift}, {"Control", Key::control}, {"Alt", Key::alt}};

  // clang-format on
  for (const auto& [name, key] : others)
    if (code.starts_with(name)) return key;
  return {};
}

void deliver(const json& event, App& app) {
  const std::string kind = event[0];
  const auto number = [&](std::size_t i) { return event[i].is_number() ? event[i].get<float>() : 0.0F; };
  if (kind == "pointer") app.event(PointerEvent{{number(1), number(2)}});
  if (kind == "scroll") app.event(ScrollEvent{number(1)});
  if (kind == "text") app.event(TextEvent{event[1].get<char32_t>()});
  if (kind == "sticks") app.event(Gamepad{{number(1), number(2)}, {number(3), number(4)}, number(5), number(6)});
  if (kind == "model") Shell::of(app).requests.model = event[1];
  if (kind != "key") return;
  if (const std::optional<Key> key = key_named(event[1].get<std::string>())) app.event(KeyEvent{*key, event[2]});
}

class Canvas final : public Platform {
public:
  Canvas() { measure(ask_page("open")); }

  hal::SurfaceDesc surface() override {
    return {.system = hal::WindowSystem::canvas, .window = reinterpret_cast<std::uintptr_t>("#gimbal")};
  }
  Display display() override { return display_; }
  void set_title(const std::string& title) override { ask_page("setTitle", title); }

  /// Waits until the browser wants a frame, which it never does while the page is hidden.
  bool poll(App& app) override {
    Shell& shell = Shell::of(app);
    const Surroundings& around = shell.session().around;
    const json frame =
        ask_page("nextFrame", {{"demo", shell.name()}, {"settings", around.values}, {"loss", shell.loss()}});
    measure(frame["display"]);
    for (const json& event : frame["events"]) deliver(event, app);
    return true;
  }

private:
  void measure(const json& display) { display_ = {display["width"], display["height"], display["scale"]}; }

  Display display_;
};

}  // namespace

std::unique_ptr<Platform> open_canvas(const Display& /*wanted*/) { return std::make_unique<Canvas>(); }

void fetch_demo_files(const std::string& demo) {
  if (const json problem = ask_page("fetchFiles", demo); problem.is_string())
    throw Error(ErrorCode::io, problem.get<std::string>());
}

void offer_download(const std::string& path) { ask_page("download", path); }

}  // namespace gimbal::sandbox::detail

#endif
