#include "compiler.hpp"

#include <gimbal/hal/error.hpp>

#include "check/checker.hpp"

namespace gimbal::kernelc {

Program compile(const Input& input) {
  Program program;
  Source& source = program.sources.emplace_back();
  try {
    preprocess(input, source);
    check_file(parse_file(source), program);
  } catch (const Refusal& refusal) {
    const std::string message = diagnostic(source, refusal.place, "error", refusal.message);
    throw Error(ErrorCode::compile_failed, refusal.note.empty() ? message : message + "\n" + refusal.note);
  }
  return program;
}

}  // namespace gimbal::kernelc
