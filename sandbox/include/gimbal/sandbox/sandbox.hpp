#pragma once

#include <gimbal/sandbox/stage.hpp>

namespace gimbal::sandbox {

/// Registers a demo for as long as it lives: `const sandbox::Demo entry{"pyramid", "A stack of boxes", pyramid};`
class Demo {
public:
  /// Lists the demo under its name. The summary is one line for `--list` and the menu.
  Demo(std::string name, std::string summary, std::function<void(Stage&)> set_up);
  /// The menu lists the demos of one category together.
  Demo(std::string name, std::string summary, std::function<void(Stage&)> set_up, std::string category);
  Demo(const Demo&) = delete;
  Demo& operator=(const Demo&) = delete;
  ~Demo();

  const std::string name;
  const std::string summary;
  /// Builds the demo's world, at its start and at each reset.
  const std::function<void(Stage&)> set_up;
  const std::string category;
};

/// Every registered demo, by name.
std::vector<const Demo*> demos();

/// A whole program: reads the flags, opens a window unless told not to, and returns the exit status.
int run(int argc, char** argv);
/// The same for a program whose first word is a recording to play. It needs no demo and no engine.
int replay(int argc, char** argv);

}  // namespace gimbal::sandbox
