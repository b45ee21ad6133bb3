#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <gimbal/support/process.hpp>

#include <array>
#include <cerrno>
#include <future>
#include <system_error>
#include <utility>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())  // A shared library cannot name the variable there.
#endif

namespace gimbal::detail {
namespace {

/// One standard stream of a child. It is a socket, since writing to a pipe whose reader has died raises a signal.
class Stream {
public:
  Stream() {
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends_.data()) != 0) throw std::system_error(errno, std::generic_category());
    for (const int end : ends_) fcntl(end, F_SETFD, FD_CLOEXEC);
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    close(ours());
    close_theirs();
  }

  int ours() const { return ends_[0]; }
  int theirs() const { return ends_[1]; }
  void close_theirs() {
    if (theirs() >= 0) close(std::exchange(ends_[1], -1));
  }

  std::string read_to_end() const {
    std::string text;
    std::array<char, 4096> piece{};
    for (;;) {
      const ssize_t count = read(ours(), piece.data(), piece.size());
      if (count == 0 || (count < 0 && errno != EINTR)) return text;
      if (count > 0) text.append(piece.data(), static_cast<std::size_t>(count));
    }
  }

private:
  std::array<int, 2> ends_{};
};

}  // namespace

struct Process::Running {
  std::array<Stream, 3> streams;  ///< By the child's descriptor.
  pid_t id = 0;
  std::future<std::string> output;
  std::future<std::string> errors;
};

Process::Process(const std::vector<std::string>& words, CtrlC ctrl_c) : running_(std::make_unique<Running>()) {
  auto& streams = running_->streams;
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = const_cast<char*>(words[i].c_str());

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int target : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&files, streams[target].theirs(), target);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (ctrl_c == CtrlC::withheld) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

#ifdef __EMSCRIPTEN__
  const int error = ENOSYS;
#else
  const int error = posix_spawnp(&running_->id, arguments[0], &files, &attributes, arguments.data(), environ);
#endif
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category());

  for (Stream& stream : streams) stream.close_theirs();
  running_->output = std::async(std::launch::async, &Stream::read_to_end, &streams[STDOUT_FILENO]);
  running_->errors = std::async(std::launch::async, &Stream::read_to_end, &streams[STDERR_FILENO]);
}

Process::~Process() {
  if (running_) finish();
}

bool Process::send(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(running_->streams[STDIN_FILENO].ours(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  return true;
}

Process::Ending Process::finish() {
  const std::unique_ptr<Running> running = std::move(running_);
  shutdown(running->streams[STDIN_FILENO].ours(), SHUT_WR);
  Ending ending{.output = running->output.get(), .errors = running->errors.get()};

  int status = 0;
  while (waitpid(running->id, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status))
    ending.failure = fmt::format("it ended with signal {}", WTERMSIG(status));
  else if (status != 0)
    ending.failure = fmt::format("it ended with status {}", WEXITSTATUS(status));
  return ending;
}

}  // namespace gimbal::detail
