// Any file plays, or is refused with its name. The checks of its records are put right first, or no change would get
// past them.
#include "recording/difference.hpp"
#include "recording/file.hpp"
#include "recording/player.hpp"

#include <cstring>

#include "fuzzing.hpp"

namespace {

using namespace gimbal;
using namespace gimbal::link::recording;

std::string resealed(std::string file) {
  Header header;
  for (std::size_t at = 16; at + sizeof header <= file.size(); at += sizeof header + header.payload_size) {
    std::memcpy(&header, &file[at], sizeof header);
    if (header.payload_size > file.size() - at - sizeof header) break;
    seal(header, std::as_bytes(std::span(file).subspan(at + sizeof header, header.payload_size)));
    std::memcpy(&file[at], &header, sizeof header);
  }
  return file;
}

void ask_everything(ReplayLink& link) {
  std::vector<link::BodyField> fields;
  for (const link::Body& body : link.bodies()) {
    link.body_name(body);
    link.body_activity(body);
    link.body_fields(body, fields);
  }

  link::DebugLines lines;
  for (const link::DebugLayer& layer : link.debug_layers()) link.draw_layer(layer.name, lines);
  link.state_hash();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzzing::put_file("input.rec", resealed(std::string(fuzzing::as_text(data, size))));
  try {
    const FileArchive archive("input.rec");
    Player player(archive);
    for (std::size_t i = 0; i < 12; ++i) {
      player.seek(i * 7 % archive.moment_count(), true);
      for (const auto& link : player.worlds.links()) ask_everything(*link);
    }
    fuzzing::demand(!first_difference(archive, archive), "a recording differs from itself");
  } catch (const Error& error) {
    fuzzing::demand(std::string_view(error.what()).starts_with("input.rec"), error.what());
  }
  return 0;
}
