#include "renderer_names.hpp"

#include <algorithm>
#include <cctype>

namespace gimbal::hal::backend::opengl {
namespace {

/// The words are in lower case, and match either.
bool names_any(std::string_view renderer, std::initializer_list<std::string_view> words) {
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  return std::ranges::any_of(
      words, [&](std::string_view word) { return !std::ranges::search(renderer, word, {}, lower).empty(); });
}

bool is_software(std::string_view renderer) {
  return names_any(renderer, {"llvmpipe", "softpipe", "swiftshader", "basic render driver"});
}

bool is_nvidia_gpu(std::string_view renderer) {
  return renderer.starts_with("NV") || names_any(renderer, {"nvidia", "geforce", "quadro", "tesla"});
}

/// AMD sells both kinds as "Radeon Graphics" and as "Radeon RX", but Mesa adds the chip's code name.
bool is_discrete_amd(std::string_view renderer) {
  if (names_any(renderer, {"navi",
                           "polaris",
                           "vega10",
                           "vega12",
                           "vega20",
                           "vegam",
                           "gfx1100",
                           "gfx1101",
                           "gfx1102",
                           "gfx120",
                           "sienna_cichlid",
                           "navy_flounder",
                           "dimgrey_cavefish",
                           "beige_goby",
                           "tahiti",
                           "pitcairn",
                           "verde",
                           "oland",
                           "bonaire",
                           "hawaii",
                           "tonga",
                           "fiji"}))
    return true;
  if (names_any(renderer, {"graphics"})) return false;  // As in "Radeon RX Vega 10 Graphics".
  return names_any(renderer, {"radeon rx", "radeon(tm) rx", "radeon pro", "radeon(tm) pro", "radeon ai pro",
                              "radeon vii", "radeon r9", "firepro"});
}

/// An Arc with no model letter is part of a processor.
bool is_discrete_intel(std::string_view renderer) {
  return names_any(renderer, {"(dg1", "(dg2", "(bmg", "xe max", "arc(tm) a", "arc(tm) b5", "arc(tm) b7",
                              "arc(tm) pro a", "arc(tm) pro b"});
}

}  // namespace

DeviceKind kind_of(std::string_view renderer) {
  if (is_software(renderer)) return DeviceKind::software;
  if (names_any(renderer, {"tegra", "nvidia gb10"})) return DeviceKind::integrated_gpu;
  const bool discrete = is_nvidia_gpu(renderer) || is_discrete_amd(renderer) || is_discrete_intel(renderer);
  return discrete ? DeviceKind::discrete_gpu : DeviceKind::integrated_gpu;
}

bool has_real_doubles(std::string_view renderer) {
  if (is_software(renderer) || is_nvidia_gpu(renderer) || names_any(renderer, {"radeon", "firepro"})) return true;

  // Intel's have them up to Comet Lake, and again from Meteor Lake.
  return names_any(renderer, {"intel"}) && names_any(renderer, {"(hsw",
                                                                "(bdw",
                                                                "(skl",
                                                                "(kbl",
                                                                "(cfl",
                                                                "(whl",
                                                                "(aml",
                                                                "(cml",
                                                                "(apl",
                                                                "(glk",
                                                                "(mtl",
                                                                "(arl",
                                                                "(lnl",
                                                                "(bmg",
                                                                "(ptl",
                                                                "hd graphics 5",
                                                                "hd graphics 6",
                                                                "arc(tm) b",
                                                                "arc(tm) graphics",
                                                                "arc(tm) 1"});
}

}  // namespace gimbal::hal::backend::opengl
