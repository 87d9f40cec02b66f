#include "serialize/code_address.hpp"

#include <dlfcn.h>
#include <link.h>

#include "support/error.hpp"

namespace encore::serialize {

CodeAddress locate(Function function) {
  Dl_info info{};
  void* found = nullptr;
  if (::dladdr1(reinterpret_cast<void*>(function), &info, &found, RTLD_DL_LINKMAP) == 0 || found == nullptr) {
    fail(ErrorClass::errhandler,
         "a listed communicator's error handler is code that was made at run time, which a replacement cannot find");
  }
  const auto* module = static_cast<const link_map*>(found);
  return {module->l_name, reinterpret_cast<std::uintptr_t>(function) - module->l_addr};
}

Function resolve(const CodeAddress& address) {
  // It is never closed, since the function must stay callable.
  void* library = ::dlopen(address.module.empty() ? nullptr : address.module.c_str(), RTLD_LAZY);
  link_map* module = nullptr;
  if (library == nullptr || ::dlinfo(library, RTLD_DI_LINKMAP, &module) != 0) {
    fail(ErrorClass::errhandler, "cannot load ", address.module, ", which holds an error handler");
  }
  return reinterpret_cast<Function>(module->l_addr + address.offset);
}

}  // namespace encore::serialize
