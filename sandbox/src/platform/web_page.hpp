#pragma once

#include <gimbal/sandbox/platform.hpp>

// What the sandbox asks of the web page that it runs in. sandbox/web has the page's side.
namespace gimbal::sandbox::detail {

/// The page's canvas. Only a WebAssembly build has it.
std::unique_ptr<Platform> open_canvas(const Display& wanted);

/// Downloads the files that `gimbal_add_web_files` listed for the demo. Outside a browser it does nothing.
void fetch_demo_files(const std::string& demo);
/// Hands a file that was just saved to the user, who cannot see the page's own. Outside a browser it does nothing.
void offer_download(const std::string& path);

}  // namespace gimbal::sandbox::detail
