#include <fmt/format.h>
#include <windows.h>
#include <gimbal/support/paths.hpp>
#include <gimbal/support/process.hpp>

#include <algorithm>
#include <array>
#include <future>

namespace gimbal::detail {
namespace {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using OwnedHandle = std::unique_ptr<void, HandleCloser>;

void check_call(BOOL succeeded) {
  if (succeeded == 0) throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

/// One standard stream of a child, which inherits only its own end.
struct Pipe {
  explicit Pipe(bool to_child) {
    constexpr DWORD buffer_bytes = 1U << 20;
    HANDLE reading = nullptr;
    HANDLE writing = nullptr;
    check_call(CreatePipe(&reading, &writing, nullptr, buffer_bytes));
    ours.reset(to_child ? writing : reading);
    theirs.reset(to_child ? reading : writing);
    check_call(SetHandleInformation(theirs.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));
  }

  std::string read_to_end() const {
    std::string text;
    std::array<char, 4096> piece{};
    for (DWORD count = 0; ReadFile(ours.get(), piece.data(), static_cast<DWORD>(piece.size()), &count, nullptr) != 0;)
      text.append(piece.data(), count);
    return text;
  }

  OwnedHandle ours;
  OwnedHandle theirs;
};

/// Windows passes one line, which the child's C library splits. There, backslashes escape only before a quote.
std::string quoted_word(const std::string& word) {
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

}  // namespace

struct Process::Running {
  Pipe input{true};
  Pipe output_pipe{false};
  Pipe errors_pipe{false};
  OwnedHandle process;
  std::future<std::string> output;
  std::future<std::string> errors;
};

Process::Process(const std::vector<std::string>& words, CtrlC ctrl_c) : running_(std::make_unique<Running>()) {
  Running& child = *running_;
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + quoted_word(word);
  std::wstring wide_line = utf8_path(line).wstring();

  STARTUPINFOW start{};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = child.input.theirs.get();
  start.hStdOutput = child.output_pipe.theirs.get();
  start.hStdError = child.errors_pipe.theirs.get();

  const DWORD flags = ctrl_c == CtrlC::withheld ? CREATE_NO_WINDOW : 0;  // A hidden console of its own.
  PROCESS_INFORMATION started{};
  check_call(
      CreateProcessW(nullptr, wide_line.data(), nullptr, nullptr, TRUE, flags, nullptr, nullptr, &start, &started));
  CloseHandle(started.hThread);
  child.process.reset(started.hProcess);

  for (Pipe* pipe : {&child.input, &child.output_pipe, &child.errors_pipe}) pipe->theirs.reset();
  child.output = std::async(std::launch::async, &Pipe::read_to_end, &child.output_pipe);
  child.errors = std::async(std::launch::async, &Pipe::read_to_end, &child.errors_pipe);
}

Process::~Process() {
  if (running_) finish();
}

bool Process::send(std::span<const std::byte> bytes) {
  constexpr std::size_t largest_write = 1U << 20;
  for (DWORD count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    const auto size = static_cast<DWORD>(std::min(bytes.size(), largest_write));
    if (WriteFile(running_->input.ours.get(), bytes.data(), size, &count, nullptr) == 0) return false;
  }
  return true;
}

Process::Ending Process::finish() {
  const std::unique_ptr<Running> running = std::move(running_);
  running->input.ours.reset();
  Ending ending{.output = running->output.get(), .errors = running->errors.get()};

  DWORD status = 0;
  WaitForSingleObject(running->process.get(), INFINITE);
  GetExitCodeProcess(running->process.get(), &status);
  if (status != 0) ending.failure = fmt::format("it ended with status {}", status);
  return ending;
}

}  // namespace gimbal::detail
