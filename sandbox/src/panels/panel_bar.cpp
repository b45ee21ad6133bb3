#include "panels.hpp"
#include "widgets.hpp"

#include <cstdio>
#include <gimbal/support/system.hpp>

namespace gimbal::sandbox::detail {
namespace {

/// Opens a menu under the last button when that was clicked. If it returns true, call ImGui::EndPopup.
bool begin_menu(const Gui& gui, const char* id, bool clicked, float width) {
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  width = std::min(width, screen.x);
  const ImVec2 at{std::max(std::min(ImGui::GetItemRectMin().x, screen.x - width - em(0.5F)), 0.0F),
                  bar_height() + em(0.3F)};
  if (clicked) ImGui::OpenPopup(id);
  ImGui::SetNextWindowPos(at);
  ImGui::SetNextWindowSizeConstraints({width, 0}, {width, std::max(screen.y - at.y - em(0.5F), em(3))});
  if (!ImGui::BeginPopup(id, ImGuiWindowFlags_NoMove)) return false;
  if (gui.escaped()) ImGui::CloseCurrentPopup();
  drag_to_scroll();
  return true;
}

constexpr ButtonLook view_button{.label = "View", .icon = Icon::chevron};

/// Goes on along the bar, so that buttons of this width end at its right edge.
void align_right(float width) {
  const float earliest = ImGui::GetItemRectMax().x + ImGui::GetStyle().ItemSpacing.x;
  ImGui::SameLine(std::max(ImGui::GetIO().DisplaySize.x - em(0.8F) - width, earliest));
}

bool contains_letters(std::string_view text, std::string_view wanted) {
  const auto lower = [](unsigned char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; };
  return wanted.empty() || !std::ranges::search(text, wanted, {}, lower, lower).empty();
}

}  // namespace

float bar_height() { return ImGui::GetFrameHeight() + 2 * em(0.5F); }

bool is_narrow() {
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  return screen.x < em(40) && screen.x < screen.y;
}

void begin_bar(const char* id, float top) {
  ImGui::SetNextWindowPos({0, top});
  ImGui::SetNextWindowSize({ImGui::GetIO().DisplaySize.x, bar_height()});
  ImGui::SetNextWindowBgAlpha(1);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, 0);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {em(0.8F), em(0.5F)});
  ImGui::Begin(id, nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoNav);
  ImGui::PopStyleVar(2);
}

void Panels::bar(const PanelContext& context) {
  begin_bar("bar", 0);
  const bool roomy = ImGui::GetIO().DisplaySize.x >= em(62);
  if (roomy) {
    draw_logo({em(1.5F), bar_height() / 2}, em(0.65F));
    ImGui::SetCursorPosX(em(2.9F));
  }
  browser(context);
  transport(context);

  if (is_narrow())
    narrow_tools(context);
  else
    tools(context, roomy);
  ImGui::End();
}

/// A button of the bar, and the menu under it. If it returns true, call ImGui::EndPopup.
bool Panels::menu(const PanelContext& context, const char* id, const ButtonLook& look, float width) const {
  const bool clicked = flat_button(id, look);
  note(id);
  return begin_menu(context.gui, id, clicked, width);
}

void Panels::tools(const PanelContext& context, bool roomy) {
  constexpr bool can_record = !gimbal::detail::in_browser;  // A video needs another program.
  const Devices& devices = context.session.around.devices;
  const ButtonLook render{devices.render.info().backend, roomy ? "Render  " : "", Icon::chevron};
  const ButtonLook compute{devices.compute.info().backend, roomy ? "Compute  " : "", Icon::chevron};
  const float gap = ImGui::GetStyle().ItemSpacing.x;
  align_right(button_width(render) + button_width(compute) + button_width(view_button) + 2 * gap +
              (can_record ? 3 : 2) * (button_width({}) + gap));

  const auto add = [&](const char* id, const ButtonLook& look, float width, const auto& fill) {
    if (menu(context, id, look, width)) {
      fill();
      ImGui::EndPopup();
    }
    ImGui::SameLine();
  };
  add("render", render, em(32), [&] { device_menu(true, devices.render.info(), context.requests.render); });
  add("compute", compute, em(32), [&] { device_menu(false, devices.compute.info(), context.requests.compute); });
  add("view", view_button, em(35), [&] { view_menu(context); });

  context.requests.screenshot |= flat_button("screenshot", {.icon = Icon::camera, .tip = "Screenshot (F12)"});
  ImGui::SameLine();
  if (can_record) {
    context.requests.record |= flat_button("record", {.icon = Icon::record,
                                                      .tip = context.recording ? "Stop the video (F10)" : "Video (F10)",
                                                      .color = context.recording ? ink::error : ink::text});
    ImGui::SameLine();
  }
  context.view.help ^= flat_button("help", {.icon = Icon::help, .tip = "Keys (F1)"});
}

/// The devices move into the View menu, and a button opens the demo's card.
void Panels::narrow_tools(const PanelContext& context) {
  align_right(button_width(view_button) + ImGui::GetStyle().ItemSpacing.x + button_width({}));
  if (menu(context, "view", view_button, em(20))) {
    const Devices& devices = context.session.around.devices;
    view_menu(context);
    for (const bool render : {true, false}) {
      const IdScope id(render ? "render" : "compute");
      paragraph(render ? "Render" : "Compute", ink::faint);
      device_menu(render, (render ? devices.render : devices.compute).info(),
                  render ? context.requests.render : context.requests.compute);
    }
    ImGui::EndPopup();
  }

  ImGui::SameLine();
  context.view.card ^=
      flat_button("card", {.icon = Icon::sliders, .color = context.view.card ? ink::accent : ink::text});
  note("card");
}

void Panels::transport(const PanelContext& context) {
  const auto pressed = [this](const char* id, Icon icon, const char* tip, ImU32 color = ink::text) {
    ImGui::SameLine();
    const bool clicked = flat_button(id, {.icon = icon, .tip = tip, .color = color});
    note(id);
    return clicked;
  };
  ViewState& view = context.view;
  view.paused ^=
      view.paused ? pressed("pause", Icon::play, "Run (P)", ink::accent) : pressed("pause", Icon::pause, "Pause (P)");
  if (!is_narrow() && pressed("step", Icon::step, "Single step (O)")) context.requests.steps = 1;
  context.requests.restart |= pressed("restart", Icon::restart, "Restart (R)");
  if (!context.session.mirrors.empty()) context.requests.throw_ball |= pressed("throw", Icon::ball, "Throw a ball (B)");
  if (ImGui::GetIO().DisplaySize.x < em(50)) return;
  ImGui::SameLine();
  ImGui::SetNextItemWidth(em(8));

  constexpr std::array<float, 7> speeds{0.05F, 0.1F, 0.25F, 0.5F, 1, 2, 4};
  auto notch = static_cast<int>(std::ranges::lower_bound(speeds, view.speed) - speeds.begin());
  std::array<char, 24> label{};
  std::snprintf(label.data(), label.size(), "Speed %g×", static_cast<double>(view.speed));
  if (ImGui::SliderInt("##speed", &notch, 0, speeds.size() - 1, label.data(), ImGuiSliderFlags_NoInput))
    view.speed = speeds[static_cast<std::size_t>(notch)];
  fill_slider((notch + 1.0) / speeds.size());
  note("speed");
}

void Panels::browser(const PanelContext& context) {
  if (!context.demo) {
    ImGui::AlignTextToFramePadding();
    ImGui::TextUnformatted("Replay ");
    return;
  }

  const bool clicked = flat_button("demos", {.label = context.name, .icon = Icon::chevron, .tip = "Demos (F2, F3)"});
  note("demos");
  if (!begin_menu(context.gui, "demos", clicked, em(42))) return;
  if (ImGui::IsWindowAppearing()) {
    demos_ = demos();
    std::ranges::stable_sort(demos_, {}, &Demo::category);
    filter_ = {};
    ImGui::SetKeyboardFocusHere();
  }

  ImGui::SetNextItemWidth(-1);
  bool take_first = ImGui::InputTextWithHint("##filter", "Find a demo", filter_.data(), filter_.size(),
                                             ImGuiInputTextFlags_EnterReturnsTrue);
  float indent = 0;
  for (const Demo* demo : demos_) indent = std::max(indent, text_width(demo->name) + em(1.5F));
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, em(0.1F)});

  // Those whose name matches come first, so that Enter takes the one that was typed.
  std::string_view category;
  for (const bool by_name : {true, false})
    for (const Demo* demo : demos_) {
      if (contains_letters(demo->name, filter_.data()) != by_name) continue;
      if (!by_name && !contains_letters(demo->summary, filter_.data()) &&
          !contains_letters(demo->category, filter_.data()))
        continue;
      if (filter_[0] == 0 && std::exchange(category, demo->category) != demo->category) {
        ImGui::Dummy({1, em(0.3F)});
        paragraph(category, ink::warning);
      }

      const bool picked = menu_row(demo->name, demo->summary, indent, demo == context.demo);
      note(demo->name);
      if (!picked && !std::exchange(take_first, false)) continue;
      context.requests.demo = demo;
      ImGui::CloseCurrentPopup();
    }
  ImGui::PopStyleVar();
  ImGui::EndPopup();
}

void Panels::device_menu(bool render, const hal::DeviceInfo& current, std::string& request) {
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, em(0.1F)});
  // Listing them loads every driver, so it waits until someone looks.
  if (adapters_.empty()) adapters_ = hal::list_adapters();
  for (const hal::Adapter& adapter : adapters_) {
    const bool available = adapter.reason.empty();
    if (!(render ? adapter.render : adapter.compute || !available)) continue;
    ImGui::PushID(&adapter);
    if (menu_row(adapter.backend, available ? adapter.name : adapter.reason, em(5.5F), same_adapter(adapter, current),
                 available)) {
      request = flag_value(adapter);
      ImGui::CloseCurrentPopup();
    }
    note(adapter.backend);
    ImGui::PopID();
  }
  ImGui::PopStyleVar();
}

}  // namespace gimbal::sandbox::detail
