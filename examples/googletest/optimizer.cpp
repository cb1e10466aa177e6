#include "optimizer.h"

#include <passcov/trace.h>

#include <cstdlib>
#include <stdexcept>

// Replaces each `before` by `after`, and says whether there was any.
static bool rewrite(std::string &program, const std::string &before, const std::string &after) {
  bool has_changed = false;
  for (auto at = program.find(before); at != std::string::npos; at = program.find(before)) {
    program.replace(at, before.size(), after);
    has_changed = true;
  }
  return has_changed;
}

std::string optimize(std::string program, bool for_size) {
  passcov::run_pass("drop_nops", [&] { return rewrite(program, ".", ""); });
  passcov::run_pass("lower_squares", [&] { return rewrite(program, "q", "d*"); });
  passcov::run_pass("drop_zero_adds", [&] { return rewrite(program, "0+", ""); });
  passcov::run_pass("drop_unit_factors", [&] { return rewrite(program, "1*", ""); });
  passcov::run_pass("drop_double_swaps", [&] { return rewrite(program, "ss", ""); });
  passcov::run_pass("drop_double_negations", [&] { return rewrite(program, "--", ""); });
  if (for_size) passcov::run_pass("multiply_sums", [&] { return rewrite(program, "d+d+", "4*"); });
  return program;
}

std::string emit(const std::string &program) {
  if (program.find('q') != std::string::npos) throw std::invalid_argument("the machine cannot square");
  if (program.find('.') != std::string::npos) std::abort();
  return "STK" + program;
}
