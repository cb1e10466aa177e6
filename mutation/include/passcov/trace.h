// Lets passcov switch the passes of a C++ compiler off, and see what they do. Needs C++11 and POSIX.
//
// Run each pass through `run_pass`:
//
//     passcov::run_pass("fold", [&] { return fold(program); });
//
// Outside passcov none of its variables is set, so every pass runs and nothing is written.
#ifndef PASSCOV_TRACE_H
#define PASSCOV_TRACE_H

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

namespace passcov {

// The value of an environment variable, which is empty if it is not set.
inline std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

// Appends a line to the trace. It is one write, so that the lines of several threads or processes do not mix.
inline void trace(const std::string &line) {
  const std::string path = variable("PASSCOV_TRACE");
  if (path.empty()) return;
  const int file = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return;
  const std::string text = line + "\n";
  while (::write(file, text.data(), text.size()) < 0 && errno == EINTR) {
  }
  ::close(file);
}

// Whether passcov has switched this pass off. Commas part the names in PASSCOV_OFF, so one inside a name is %2C.
inline bool is_off(const std::string &name) {
  std::string listed;
  for (const char letter : name) listed += letter == ',' ? std::string("%2C") : std::string(1, letter);
  return ("," + variable("PASSCOV_OFF") + ",").find("," + listed + ",") != std::string::npos;
}

// Whether passcov wants to know what fires. If not, a pass can save the work of comparing the IR.
inline bool is_watched() { return !variable("PASSCOV_WATCH").empty(); }

// Runs a pass unless it is off, and says whether it changed the IR. That is what `changes_ir()` returns.
template <class Pass> bool run_pass(const std::string &name, Pass &&changes_ir) {
  trace("hello");
  if (is_off(name)) {
    trace("skipped " + name);
    return false;
  }
  trace("called " + name);
  if (!changes_ir()) return false;
  trace("fired " + name);
  return true;
}

}  // namespace passcov

#endif
