// Tells passcov which GoogleTest test is running, so that one run of a test binary gives each test's calls.
//
// Include it in one or more source files of the binary. It adds its listener by itself, so `gtest_main` and a `main`
// of your own both work. Outside passcov it adds none.
#ifndef PASSCOV_GTEST_H
#define PASSCOV_GTEST_H

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "trace.h"

namespace passcov {

// Writes into the trace where each test starts and ends.
class TestListener : public ::testing::EmptyTestEventListener {
 public:
  // Takes a trace file of its own, since CTest may run other tests meanwhile. The programs that a test starts inherit
  // it. So does the child of a death test, which gets no events.
  void OnTestProgramStart(const ::testing::UnitTest &) override {
    std::string path = variable("PASSCOV_TRACE") + ".XXXXXX";
    const int file = ::mkstemp(&path[0]);
    if (file < 0) return;
    ::close(file);
    ::setenv("PASSCOV_TRACE", path.c_str(), 1);
  }

  void OnTestStart(const ::testing::TestInfo &test) override {
    trace(std::string("test ") + test.test_suite_name() + "." + test.name());
  }

  void OnTestEnd(const ::testing::TestInfo &) override { trace("test"); }
};

// Adds the listener under passcov, once however many files include this header.
inline bool listen_to_tests() {
  static const bool is_listening = [] {
    if (variable("PASSCOV_TRACE").empty()) return false;
    ::testing::UnitTest::GetInstance()->listeners().Append(new TestListener);  // GoogleTest deletes it
    return true;
  }();
  return is_listening;
}

static const bool listens_from_the_start = listen_to_tests();

}  // namespace passcov

#endif
