// Conformance cases register themselves, so a static link could drop them and leave a suite that passes.
#include <gimbal/conformance/conformance.hpp>

#include <iostream>

using namespace gimbal;

int main() {
  bool sound = true;
  for (const std::string& group : conformance::groups()) {
    int cases = 0;
    conformance::run("cpu", group, [&](const conformance::Result& result) {
      ++cases;
      if (result.outcome != conformance::Outcome::failed) return;
      std::cout << result.name << ": " << result.message << "\n";
      sound = false;
    });
    std::cout << group << ": " << cases << " cases\n";
    sound = sound && cases > 0;
  }
  return sound ? 0 : 1;
}
