#pragma once

#include <fmt/format.h>
#include <gimbal/backend_kit/emitter.hpp>

namespace gimbal::kit {

/// The text of preludes/NAME.h.
std::string_view prelude(std::string_view name);

/// What the emitters for GPUs share: the collectives, and the start of an entry point.
class DeviceEmitter : public Emitter {
protected:
  /// A built-in whose name in the language is not its name in a kernel.
  using Renamed = std::pair<std::string_view, std::string_view>;

  DeviceEmitter(const Kernel& kernel, std::uint32_t item_lanes)
      : kernel_(kernel), lanes_(kernel.lanes != 0 ? kernel.lanes : item_lanes) {}

  std::string collective(const Expression& call) override;

  /// The call under its name in `names`, or else under its own.
  std::string renamed(const Expression& call, std::span<const Renamed> names);
  /// The macros that the preludes test.
  std::string settings(bool subgroups) const;
  /// A function for each collective that the kernel calls.
  std::string collectives();
  /// Declarations that start with `qualifier`.
  std::string shared_variables(std::string_view qualifier);
  /// The end of the entry: its indices, its bounds check and the body. It needs `k_count` and `k_first_group`.
  std::string entry_body(std::string_view group);

  const Kernel& kernel_;
  const std::uint32_t lanes_;
};

/// What CUDA and OpenCL C share.
class CEmitter : public DeviceEmitter {
protected:
  using DeviceEmitter::DeviceEmitter;

  std::string function_prefix() override { return "K_FUNCTION "; }
  std::string convert(const Expression& conversion) override;

  /// The type that a view points to.
  std::string element_type(const Variable& view);
  /// Whether its pointer may be restricted, which lets the compiler move an access past a barrier.
  bool is_private(const Variable& view) const;
  /// All of the program, given the entry up to its last two parameters, and statements to start it with.
  std::string program(std::string_view language, bool subgroups, std::string_view head, std::string_view start);
};

}  // namespace gimbal::kit
