#pragma once

#include <gimbal/hal/backend.hpp>

namespace gimbal::hal::cuda {

struct Binary {
  std::vector<std::byte> image;  ///< A cubin, or PTX for a chip that is newer than the compiler.
  std::string symbol;            ///< The entry's name in it.
};

/// NVRTC, for one chip. It needs no driver.
class Compiler {
public:
  /// `capability` is 90 for compute capability 9.0. Throws ErrorCode::unavailable if the chip is too old.
  Compiler(int capability, bool line_info);
  /// Goes through the cache on disk. `entry` may have C or C++ linkage.
  Binary compile(const std::string& text, const std::string& entry, std::string_view name, bool fast_math) const;
  /// Whether a kernel that starts with the macro K_ON_ENTRY waits there for the kernels before it.
  bool awaits_on_entry() const { return awaits_on_entry_; }

private:
  std::vector<std::string> options_;
  bool to_ptx_ = false;
  bool awaits_on_entry_ = false;
};

}  // namespace gimbal::hal::cuda
