#include "preferences.hpp"

#include <fmt/format.h>
#include <gimbal/support/console.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/numbers.hpp>
#include <gimbal/support/system.hpp>

#include <nlohmann/json.hpp>

namespace gimbal::sandbox::detail {
namespace {

constexpr int preferences_format = 1;
constexpr std::string_view show_prefix = "show.";

Values values_of(const ViewState& view) {
  Values values{{"shapes", std::string(shape_style_names[static_cast<std::size_t>(view.shapes)])},
                {"color-by", std::string(color_by_names[static_cast<std::size_t>(view.color_by)])},
                {"quality", std::string(quality_names[static_cast<std::size_t>(view.quality)])}};
  for (const std::string& name : view.shown) values[std::string(show_prefix) + name] = "on";
  if (view.orthographic) values["orthographic"] = "on";
  if (view.watch_speed.on) values["watch.speed"] = fmt::format("{}", view.watch_speed.limit);
  if (view.watch_energy.on) values["watch.energy"] = fmt::format("{}", view.watch_energy.limit);
  return values;
}

void carry_changes(const Values& before, const Values& after, Values& kept) {
  for (const auto& [key, value] : before)
    if (!after.contains(key)) kept.erase(key);
  for (const auto& [key, value] : after)
    if (const auto old = before.find(key); old == before.end() || old->second != value) kept[key] = value;
}

}  // namespace

Preferences::Preferences(std::string path) : path_(std::move(path)) {
  if (path_.empty() || !gimbal::detail::file_exists(path_)) return;
  try {
    const auto limit_depth = [](int depth, auto /*event*/, auto& /*value*/) {
      if (depth > 8) throw Error(ErrorCode::bad_file, "it is nested too deeply");
      return true;
    };
    const std::vector<std::byte> bytes = gimbal::detail::read_file(path_, 16 << 20);
    const auto stored =
        nlohmann::json::parse(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()), limit_depth);
    if (stored.at("format") != preferences_format) throw Error(ErrorCode::bad_file, "it is of a later format");
    stored.at("view").get_to(view_);
    stored.at("demos").get_to(demos_);
  } catch (const std::exception& error) {
    gimbal::detail::tell(
        fmt::format("warning: the settings in {} are neither used nor saved: {}", path_, error.what()));
    *this = Preferences("");
  }
}

void Preferences::apply(ViewState& view, std::optional<render::Quality>& quality) const {
  for (const auto& [key, value] : view_) {
    const double limit = parse_number<double>(value).value_or(0);
    if (key.starts_with(show_prefix)) view.show(key.substr(show_prefix.size()), value == "on");
    if (key == "shapes") view.shapes = case_named<ShapeStyle>(shape_style_names, value).value_or(view.shapes);
    if (key == "color-by") view.color_by = case_named<ColorBy>(color_by_names, value).value_or(view.color_by);
    if (key == "quality" && !quality) quality = case_named<render::Quality>(quality_names, value);
    if (key == "orthographic") view.orthographic = value == "on";
    if (key == "watch.speed" && limit > 0) view.watch_speed = {true, limit};
    if (key == "watch.energy" && limit > 1) view.watch_energy = {true, limit};
  }
}

void Preferences::begin(const ViewState& view, const DemoValues& demos) {
  first_view_ = values_of(view);
  first_demos_ = demos;
}

void Preferences::save(const ViewState& view, const DemoValues& demos) const {
  // Another window may have saved since this one started.
  const Preferences stored(path_);
  if (stored.path_.empty()) return;

  Values kept_view = stored.view_;
  DemoValues kept_demos = stored.demos_, first_demos = first_demos_;
  carry_changes(first_view_, values_of(view), kept_view);
  for (const auto& [name, values] : demos) carry_changes(first_demos[name], values, kept_demos[name]);
  std::erase_if(kept_demos, [](const auto& demo) { return demo.second.empty(); });
  if (kept_view == stored.view_ && kept_demos == stored.demos_) return;

  const nlohmann::json file{{"format", preferences_format}, {"view", kept_view}, {"demos", kept_demos}};
  const std::string text = file.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  std::error_code ignored;
  std::filesystem::create_directories(utf8_path(path_).parent_path(), ignored);
  gimbal::detail::write_or_warn([&] { gimbal::detail::write_file(path_, std::as_bytes(std::span(text))); });
}

std::string preferences_path(std::string_view program) {
  const std::filesystem::path folder = gimbal::detail::user_config_folder();
  if (folder.empty() || gimbal::detail::in_browser) return {};
  const std::string name = utf8_text(utf8_path(program).stem());
  return utf8_text(folder / "gimbal" / utf8_path(name.substr(0, name.find(' ')) + ".json"));
}

}  // namespace gimbal::sandbox::detail
