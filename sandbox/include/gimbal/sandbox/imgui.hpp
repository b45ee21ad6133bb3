#pragma once

#include <imgui.h>
#include <gimbal/sandbox/stage.hpp>

// Optional. A program that includes this links Dear ImGui itself, in the version that Gimbal was built with.
namespace gimbal::sandbox {

/// Runs `draw` in each frame that shows the panels, so that a demo can open windows of its own with Dear ImGui's calls.
/// It throws Error(unsupported) if the program's ImGui is not the sandbox's version.
inline void on_imgui(Stage& stage, std::function<void()> draw) {
  detail::add_gui(stage, IMGUI_VERSION_NUM, sizeof(ImGuiIO), [draw = std::move(draw)](void* context) {
    // The program may have a copy of ImGui apart from the sandbox's, with a current context of its own.
    const std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> before(ImGui::GetCurrentContext(),
                                                                        ImGui::SetCurrentContext);
    ImGui::SetCurrentContext(static_cast<ImGuiContext*>(context));
    draw();
  });
}

}  // namespace gimbal::sandbox
