#pragma once

#include "compiler.hpp"
#include "descriptor.hpp"

#include <gimbal/hal/error.hpp>

namespace gimbal::kernelc {

using Files = std::map<std::string, std::string>;

/// Compiles `text` as the file a.kernel, beside `others`. Angle brackets search the folder lib.
inline Program parse_text(const std::string& text, Files others = {}) {
  others["a.kernel"] = text;
  return compile({"a.kernel", {"lib"}, "", [&](const std::string& path) {
                    const auto found = others.find(path);
                    return found == others.end() ? std::nullopt : std::optional(found->second);
                  }});
}

/// The message that refuses `text`, or "accepted".
inline std::string refusal(const std::string& text, const Files& others = {}) {
  try {
    parse_text(text, others);
    return "accepted";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace gimbal::kernelc
