#include <windows.h>
#include <gimbal/support/interrupt.hpp>

#include <atomic>

namespace gimbal::detail {
namespace {

std::atomic<bool> signalled = false;

/// Windows calls this on a thread of its own. False passes the event on, which by default ends the program.
BOOL WINAPI note_console_event(DWORD event) {
  const bool again = signalled.exchange(true);
  if (event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT) return again ? FALSE : TRUE;

  // The console is closing, and the program ends once this returns. Windows waits for some seconds.
  Sleep(INFINITE);
  return TRUE;
}

}  // namespace

struct InterruptScope::Previous {};  // Windows keeps the other handlers in a list.

InterruptScope::InterruptScope() {
  signalled = false;
  SetConsoleCtrlHandler(note_console_event, TRUE);
}

InterruptScope::~InterruptScope() { SetConsoleCtrlHandler(note_console_event, FALSE); }

bool interrupted() { return signalled; }

}  // namespace gimbal::detail
