#include "panels.hpp"

#include "widgets.hpp"

#include <cstdio>

namespace gimbal::sandbox::detail {
namespace {

void number_row(std::string_view label, double value) {
  std::array<char, 48> text{};
  const bool whole = std::abs(value) < 1e15 && (value == std::floor(value) || std::abs(value) >= 1000);
  std::snprintf(text.data(), text.size(), whole ? "%.0f" : "%.4g", value);
  value_row(label, text.data());
}

void figure_rows(const PanelContext& context) {
  const Session& session = context.session;
  const Sight& sight = context.debugger.sight();
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.2f s, step %llu", sight.time, static_cast<unsigned long long>(sight.step));
  value_row("time", text.data());
  if (context.real_time) {
    std::snprintf(text.data(), text.size(), "%.1f ms", static_cast<double>(context.timings.frame.median()));
    value_row("frame", text.data());
    std::snprintf(text.data(), text.size(), "%.2f ms", static_cast<double>(context.timings.engine.median()));
    if (sight.step_seconds > 0) value_row("engine's step", text.data());
  }

  if (!sight.links.empty()) number_row("bodies", static_cast<double>(sight.bodies));
  if (session.sharing()) {
    constexpr std::array<const char*, 3> ways{"one device", "shared memory", "staged copy"};
    value_row("buffers", ways[static_cast<std::size_t>(*session.sharing())]);
  }

  if (const link::recording::Player* past = context.debugger.timeline.player();
      past && context.debugger.timeline.is_in_past()) {
    for (const link::recording::StoredFigure& figure : past->figures.value) number_row(figure.key, figure.value);
    return;
  }
  for (const Scope& scope : session.scopes)
    for (const Figure& figure : scope.figures) {
      number_row(figure.key, figure.value);
      if (!figure.curve.points().empty()) plot_curve(figure.curve.points());
    }
}

void thumbnail_grid(const Thumbnails& thumbnails) {
  constexpr std::size_t across = 4;
  constexpr float atlas_side = Thumbnails::cell * Thumbnails::columns;
  const float gap = ImGui::GetStyle().ItemSpacing.x;
  const float side = std::floor((ImGui::GetContentRegionAvail().x + gap) / across - gap);
  std::size_t shown = 0;
  for (std::size_t i = 0; i < thumbnails.slots.size(); ++i) {
    const Thumbnails::Slot& slot = thumbnails.slots[i];
    if (slot.width == 0 || slot.height == 0) continue;
    if (shown++ % across != 0) ImGui::SameLine();
    const ImVec2 from = ImGui::GetCursorScreenPos();
    ImGui::Dummy({side, side + (slot.caption.empty() ? 0 : em(1.1F))});
    const ImVec2 size{static_cast<float>(slot.width), static_cast<float>(slot.height)};
    const float zoom = side / std::max(size.x, size.y);
    const std::size_t row = i / Thumbnails::columns;
    const ImVec2 uv{static_cast<float>(i % Thumbnails::columns) / Thumbnails::columns,
                    static_cast<float>(row) / Thumbnails::columns};
    ImGui::GetWindowDrawList()->AddImage(texture_id(GuiTexture::thumbnails), from,
                                         {from.x + size.x * zoom, from.y + size.y * zoom}, uv,
                                         {uv.x + size.x / atlas_side, uv.y + size.y / atlas_side});
    ImGui::PushClipRect(from, ImGui::GetItemRectMax(), true);
    draw_text({from.x, from.y + side + em(0.1F)}, slot.caption, srgb_ink(slot.color));
    ImGui::PopClipRect();
  }
}

void number_slider(Setting& setting) {
  const bool whole = setting.kind == Setting::Kind::whole;
  const bool wide = setting.min > 0 && setting.max >= 200 * setting.min;
  // ImGui rounds to the format, and takes the smallest step of a logarithmic slider from it.
  const double finest = wide ? setting.min / 10 : (setting.max - setting.min) / 100;
  const int decimals = whole || finest <= 0 ? 0 : std::clamp(static_cast<int>(std::round(-std::log10(finest))), 0, 9);
  const std::array<char, 5> format{'%', '.', static_cast<char>('0' + decimals), 'f', 0};
  ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x);
  ImGui::SliderScalar("##value", ImGuiDataType_Double, &setting.value, &setting.min, &setting.max, format.data(),
                      ImGuiSliderFlags_AlwaysClamp | (wide ? ImGuiSliderFlags_Logarithmic : 0));
  if (whole) setting.value = std::round(setting.value);
  fill_slider(wide ? std::log(setting.value / setting.min) / std::log(setting.max / setting.min)
                   : (setting.value - setting.min) / (setting.max - setting.min));
}

void help_card() {
  // clang-format off
  constexpr std::pair<const char*, const char*> keys[]{
      {"Inspect a body", "click it"}, {"Pull it, or move it while paused", "drag it"},
      {"Turn", "drag, or right drag"}, {"Slide", "Shift drag, or middle drag"},
      {"Zoom", "wheel"}, {"Orbit, fly, follow", "C"}, {"Fly", "W A S D Q E"}, {"Back to the first view", "F"},
      {"Throw a ball", "B"}, {"Pause, restart", "P, R"}, {"Step on, step back", "O, Shift O"},
      {"Previous, next demo", "F2, F3"},
      {"Type into a slider", "Ctrl click"}, {"Video, screenshot", "F10, F12"}, {"Hide the panels", "Tab"}};

  // clang-format on
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  begin_card("help", {screen.x / 2, screen.y / 2}, {0.5F, 0.5F}, em(23), screen.y);
  for (const auto& [action, key] : keys) value_row(action, key);
  ImGui::End();
}

}  // namespace

void Panels::build(const PanelContext& context) {
  const bool closes_something =
      context.view.help || context.gui.typing() || ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
  if (context.gui.escaped() && !closes_something) context.requests.select.emplace();

  if (context.view.panels) {
    const std::optional<BodyRef>& selection = context.debugger.inspector.selection();
    bar(context);
    if (!is_narrow() || context.view.card) demo_card(context);
    if (selection && !(is_narrow() && context.view.card)) inspector_card(context, *selection);
    if (timeline_height(context) > 0) timeline_bar(context);
    if (context.view.shows("timings"))
      timings_card(context.timings, context.session.around.renderer->stats(),
                   ImGui::GetIO().DisplaySize.y - timeline_height(context));
  }

  if (context.gui.escaped()) context.view.help = false;
  if (context.view.help) help_card();
  if (context.view.panels || context.real_time) notices(context);
}

void Panels::note(std::string_view name) const {
  if (!on_control) return;
  const ImVec2 at = ImGui::GetItemRectMin();
  const ImVec2 size = ImGui::GetItemRectSize();
  on_control(name,
             {static_cast<int>(at.x), static_cast<int>(at.y), static_cast<int>(size.x), static_cast<int>(size.y)});
}

void Panels::demo_card(const PanelContext& context) {
  const float top = bar_height() + em(0.8F);
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  const float bottom = screen.y - timeline_height(context);
  if (is_narrow())
    begin_card("demo", {em(0.5F), bottom - em(0.5F)}, {0, 1}, std::max(screen.x - em(), 1.0F), 0.4F * screen.y);
  else
    begin_card("demo", {em(0.8F), top}, {0, 0}, em(17.5F), bottom - top - em(0.8F));
  ImGui::PushFont(context.gui.heading_font());
  paragraph(context.name);
  ImGui::PopFont();
  paragraph(context.summary, ink::faint);

  bool first = true;
  for (Scope& scope : context.session.scopes) {
    for (const std::string& hint : scope.hints) paragraph(hint, ink::accent);
    const bool has_own = std::ranges::count(scope.settings, false, &Setting::of_engine) > 0 || !scope.buttons.empty();
    if (has_own && std::exchange(first, false)) divider();
    for (Setting& setting : scope.settings)
      if (!setting.of_engine) setting_row(setting, context);
    for (const Button& button : scope.buttons) {
      ImGui::PushID(&button);
      if (flat_button("button", {.label = button.label, .width = ImGui::GetContentRegionAvail().x}))
        context.requests.button = {&scope, &button};
      note(button.label);
      ImGui::PopID();
    }
  }

  engine_rows(context);
  if (!context.session.around.values.empty() && context.real_time) {
    context.requests.defaults |= flat_button(
        "defaults", {.label = "Back to the defaults", .color = ink::faint, .width = ImGui::GetContentRegionAvail().x});
    note("defaults");
  }

  divider();
  figure_rows(context);
  thumbnail_grid(context.session.thumbnails);
  ImGui::End();
}

void Panels::engine_rows(const PanelContext& context) {
  std::string_view heading;
  for (Scope& scope : context.session.scopes)
    for (Setting& setting : scope.settings) {
      if (!setting.of_engine) continue;
      const std::string_view engine = std::string_view(setting.key).substr(0, setting.key.find('.'));
      if (std::exchange(heading, engine) != engine) {
        divider();
        paragraph(engine, ink::faint);
      }
      setting_row(setting, context);
    }
}

void Panels::setting_row(Setting& setting, const PanelContext& context) {
  const IdScope id(setting.key);
  const double before = setting.value;
  const char* label = setting.key.c_str() + (setting.of_engine ? setting.key.find('.') + 1 : 0);
  bool settled = false;
  if (setting.kind == Setting::Kind::toggle) {
    bool on = setting.value != 0;
    settled = switch_row(setting.key, on);
    setting.value = on ? 1 : 0;
  } else {
    const float indent = std::max(em(6.5F), text_width(label) + em(0.5F));
    ImGui::AlignTextToFramePadding();
    ImGui::TextUnformatted(label);
    if (indent <= em(9)) ImGui::SameLine(ImGui::GetStyle().WindowPadding.x + indent);
    if (setting.kind == Setting::Kind::choice) {
      settled = choice_menu(setting);
    } else {
      number_slider(setting);
      settled = ImGui::IsItemDeactivatedAfterEdit();
    }
  }

  note(setting.key);
  setting.changed |= setting.value != before;
  if (settled) (setting.live() ? context.session.around.values : context.requests.values)[setting.key] = setting.text();
}

bool Panels::choice_menu(Setting& setting) {
  const auto chosen = static_cast<std::size_t>(setting.value);
  const float width = ImGui::GetContentRegionAvail().x;
  if (flat_button("open", {.label = setting.names[chosen], .icon = Icon::chevron, .width = width}))
    ImGui::OpenPopup("choices");
  ImGui::SetNextWindowSizeConstraints({em(12), 0}, {em(12), ImGui::GetIO().DisplaySize.y});
  if (!ImGui::BeginPopup("choices", ImGuiWindowFlags_NoMove)) return false;
  bool picked = false;
  for (std::size_t i = 0; i < setting.names.size(); ++i) {
    if (menu_row(setting.names[i], {}, 0, i == chosen)) {
      setting.value = static_cast<double>(i);
      picked = true;
      ImGui::CloseCurrentPopup();
    }
    note(setting.names[i]);
  }
  ImGui::EndPopup();
  return picked;
}

void Panels::notices(const PanelContext& context) const {
  Notices& notices = context.session.around.notices;
  if (notices.shown.empty()) return;
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  const bool beside_inspector = context.view.panels && context.debugger.inspector.selection() && screen.x > em(44);
  const float right = screen.x - em(beside_inspector ? 22.4F : 0.8F);
  begin_card("notices", {right, screen.y - timeline_height(context) - em(0.8F)}, {1, 1},
             std::min(em(32), right - em(0.8F)), screen.y / 2);

  constexpr std::array<ImU32, 3> colors{ink::text, ink::warning, ink::error};
  for (const Notice& notice : notices.shown) paragraph(notice.text, colors[static_cast<std::size_t>(notice.level)]);
  if (std::ranges::any_of(notices.shown, &Notice::stays)) {
    if (flat_button("dismiss", {.label = "Dismiss", .icon = Icon::close})) notices.shown.clear();
    note("dismiss");
  }
  ImGui::End();
}

}  // namespace gimbal::sandbox::detail
