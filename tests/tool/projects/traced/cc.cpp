// Optimizes the program in its first argument, whose operations are letters. passcov.h is the manual's.
#include <iostream>

#include "passcov.h"

int main(int, char **arguments) {
  trace("hello");
  std::string program = arguments[1];
  auto replace = [&](const std::string &before, const std::string &after) {
    auto at = program.find(before);
    if (at != std::string::npos) program.replace(at, before.size(), after);
    return at != std::string::npos;
  };
  run_pass("fold", [&] { return replace("11", "2"); });
  run_pass("hoist", [&] { return replace("lx", "xl"); });
  run_pass("sweep", [&] { return replace("11", ""); });
  if (arguments[2]) run_pass("unroll", [&] { return replace("l", "ll"); });
  std::cout << program << "\n";
}
