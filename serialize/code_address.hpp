// Names a function in a way that holds in another process, where its module is loaded at another address.
#pragma once

#include <cstdint>
#include <string>

namespace encore::serialize {

struct CodeAddress {
  std::string module;  // the shared object's path; empty for the program itself
  std::string build;   // tells this build of the module from others, in which the offset means nothing
  std::uint64_t offset = 0;
};

using Function = void (*)();

/// Fails for code that belongs to no module, such as a closure made at run time.
CodeAddress locate(Function function);
/// Loads the module if need be. Null if it is gone, or is another build.
Function resolve(const CodeAddress& address);

}  // namespace encore::serialize
