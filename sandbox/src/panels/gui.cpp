#include "gui.hpp"

#include "session/session.hpp"
#include "widgets.hpp"

#include <fmt/format.h>
#include <imgui_internal.h>

namespace gimbal::sandbox::detail {
namespace {

// clang-format off
constexpr std::pair<Key, int> editing_keys[]{
    {Key::left, ImGuiKey_LeftArrow}, {Key::right, ImGuiKey_RightArrow}, {Key::up, ImGuiKey_UpArrow},
    {Key::down, ImGuiKey_DownArrow}, {Key::home, ImGuiKey_Home}, {Key::end, ImGuiKey_End}, {Key::del, ImGuiKey_Delete},
    {Key::backspace, ImGuiKey_Backspace}, {Key::enter, ImGuiKey_Enter}, {Key::escape, ImGuiKey_Escape},
    {Key::a, ImGuiKey_A}, {Key::c, ImGuiKey_C}, {Key::v, ImGuiKey_V}, {Key::x, ImGuiKey_X}, {Key::z, ImGuiKey_Z}};
// clang-format on

bool is_mouse(Key key) { return key >= Key::mouse_left && key <= Key::mouse_middle; }
int mouse_button(Key key) { return static_cast<int>(key) - static_cast<int>(Key::mouse_left); }

#if IMGUI_VERSION_NUM >= 18900

void feed(ImGuiIO& io, const PointerEvent& event) { io.AddMousePosEvent(event.position.x, event.position.y); }
void feed(ImGuiIO& io, const ScrollEvent& event) { io.AddMouseWheelEvent(0, event.notches); }
void feed(ImGuiIO& io, const KeyEvent& event) {
  io.ConfigInputTrickleEventQueue = false;  // The sandbox spreads quick clicks over frames itself.
  if (is_mouse(event.key)) io.AddMouseButtonEvent(mouse_button(event.key), event.down);
  if (event.key == Key::control) io.AddKeyEvent(ImGuiMod_Ctrl, event.down);
  if (event.key == Key::shift) io.AddKeyEvent(ImGuiMod_Shift, event.down);
  for (const auto& [ours, theirs] : editing_keys)
    if (ours == event.key) io.AddKeyEvent(static_cast<ImGuiKey>(theirs), event.down);
}

#else

void feed(ImGuiIO& io, const PointerEvent& event) { io.MousePos = {event.position.x, event.position.y}; }
void feed(ImGuiIO& io, const ScrollEvent& event) { io.MouseWheel += event.notches; }
void feed(ImGuiIO& io, const KeyEvent& event) {
  if (is_mouse(event.key)) io.MouseDown[mouse_button(event.key)] = event.down;
  if (event.key == Key::control) io.KeyCtrl = event.down;
  if (event.key == Key::shift) io.KeyShift = event.down;
  for (const auto& [ours, theirs] : editing_keys) io.KeyMap[theirs] = static_cast<int>(ours);
  io.KeysDown[static_cast<int>(event.key)] = event.down;
}

#endif

void feed(ImGuiIO& io, const TextEvent& event) { io.AddInputCharacter(event.character); }
void feed(ImGuiIO&, const Gamepad&) {}

}  // namespace

Gui::Gui(float scale) : context_(ImGui::CreateContext()), scale_(scale) {
  ImGui::SetCurrentContext(context_);
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  io.LogFilename = nullptr;
  io.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
  apply_theme(scale);
  load_fonts();
}

Gui::~Gui() { ImGui::DestroyContext(context_); }

void Gui::load_fonts() {
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  const auto add = [&, file = embedded_font()](float size) {
    static constexpr std::array<ImWchar, 7> latin_greek_cyrillic{0x20, 0x17F, 0x370, 0x45F, 0x2013, 0x2026, 0};
    ImFontConfig config;
    config.SizePixels = std::round(size * scale_);
    if (file.empty()) return atlas.AddFontDefault(&config);
    config.FontDataOwnedByAtlas = false;
    config.OversampleH = 2;
    config.RasterizerMultiply = 1.2F;
    return atlas.AddFontFromMemoryTTF(const_cast<unsigned char*>(file.data()), static_cast<int>(file.size()),
                                      config.SizePixels, &config, latin_greek_cyrillic.data());
  };
  add(15);
  heading_font_ = add(20);
  unsigned char* pixels = nullptr;
  int width = 0;
  int height = 0;
  atlas.GetTexDataAsRGBA32(&pixels, &width, &height);
  font_atlas_ = {static_cast<std::uint32_t>(width),
                 static_cast<std::uint32_t>(height),
                 {pixels, pixels + std::ptrdiff_t{4} * width * height}};
  atlas.SetTexID(texture_id(GuiTexture::font));
}

void Gui::begin(const Display& display, double seconds, std::span<const Event> events) {
  ImGui::SetCurrentContext(context_);
  if (std::exchange(in_frame_, true)) ImGui::EndFrame();  // An error cut the last frame short.
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = {static_cast<float>(display.width), static_cast<float>(display.height)};
  io.DeltaTime = std::max(static_cast<float>(seconds), 1e-4F);
  for (const Event& event : events) std::visit([&](const auto& each) { feed(io, each); }, event);
  escaped_ = std::ranges::any_of(events, [](const Event& event) {
    const auto* key = std::get_if<KeyEvent>(&event);
    return key && key->down && key->key == Key::escape;
  });

  ImGui::NewFrame();
  typing_ = io.WantTextInput;
  pointing_ = io.WantCaptureMouse;
}

const ImDrawData& Gui::end() {
  in_frame_ = false;
  ImGui::Render();
  return *ImGui::GetDrawData();
}

void Gui::close_open_windows() {
#if IMGUI_VERSION_NUM >= 19130
  ImGui::GetIO().ConfigErrorRecoveryEnableAssert = false;  // The end of the frame then closes them.
#else
  ImGui::ErrorCheckEndFrameRecover(nullptr);
#endif
}

void add_gui(Stage& stage, int version, std::size_t io_size, std::function<void(void*)> draw) {
  if (version != IMGUI_VERSION_NUM || io_size != sizeof(ImGuiIO))
    throw Error(ErrorCode::unsupported,
                fmt::format("this program has Dear ImGui {}, and the sandbox needs its own {} with the same imconfig.h",
                            version, IMGUI_VERSION_NUM));
  stage.session_.current_->guis.push_back(std::move(draw));
}

bool Gui::takes(const Event& event) const {
  if (const auto* key = std::get_if<KeyEvent>(&event)) return key->down && (is_mouse(key->key) ? pointing_ : typing_);
  return std::holds_alternative<ScrollEvent>(event) && pointing_;
}

}  // namespace gimbal::sandbox::detail
