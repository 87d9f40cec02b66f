#include "support/error.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/log.hpp"

namespace encore {

void fail_system(std::string_view action) {
  const int number = errno;
  throw Error(number == ENOMEM ? ErrorClass::no_mem : ErrorClass::other,
              text(action, ": ", std::generic_category().message(number)));
}

void abort_on_broken_invariant(const char* what, const char* file, int line) {
  log_line(text("encore: internal error at ", file, ":", line, ": expected that ", what));
  std::abort();
}

}  // namespace encore
