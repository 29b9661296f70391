#pragma once

#include <string>

namespace broadhead::compiler {

// Thrown when a function cannot be compiled. The text continues "line 12 ...": "calls `print`".
struct Refusal {
  std::string what;
};

inline Refusal malformed_bytecode() { return {"has malformed bytecode"}; }

// Thrown when compiling has used up its steps. Unlike a refusal, nothing tries another way then.
struct OutOfSteps {};

}  // namespace broadhead::compiler
