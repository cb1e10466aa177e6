// An optimizer for a stack machine. A program is a string, and each of its characters is an instruction:
//
//   0-9 push a digit    + add    * multiply    - negate    d duplicate    s swap    q square    . do nothing
#pragma once

#include <string>

// Runs the passes. `for_size` adds one that makes the program shorter and slower.
std::string optimize(std::string program, bool for_size = false);

// The bytes for the machine. Throws at a `q`, which the machine lacks, and aborts at a `.`.
std::string emit(const std::string &program);
