#pragma once

#include "program.hpp"

namespace gimbal::kernelc {

/// A kernel as a back end will see it, less its host entries.
class Descriptor {
public:
  Descriptor(const Program& program, const Kernel& kernel);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() = default;

  const hal::detail::KernelSource& source() const { return source_; }

private:
  std::string_view keep(std::string text) { return storage_.emplace_back(std::move(text)); }
  void lay_out_parameters(const Kernel& kernel);

  std::deque<std::string> storage_;
  std::vector<hal::detail::Parameter> parameters_;
  std::vector<hal::detail::SharedArray> shared_;
  hal::detail::KernelSource source_;
};

/// NAME.kernel.hpp: the structs, and a typed constant for each kernel.
std::string emit_header(const Program& program);
/// NAME.kernel.cpp: the descriptors and the host entries.
std::string emit_source(const Program& program, std::string_view header_name);

}  // namespace gimbal::kernelc
