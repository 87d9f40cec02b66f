#include "bindings/system_calls.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "support/error.hpp"
#include "support/memory.hpp"
#include "support/settings.hpp"

namespace encore::bindings {
namespace {

double seconds_in(const timespec& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace

mpi::Hints describe_environment(int argc, char** argv) {
  mpi::Hints hints;
  const auto set = [&](const char* key, std::string_view value) {
    if (!value.empty()) hints.set(key, value.substr(0, mpi::Hints::max_value_bytes));
  };
  std::string arguments;
  for (int index = 1; argv != nullptr && index < argc; ++index) arguments += text(index > 1 ? " " : "", argv[index]);
  if (argv != nullptr && argc > 0) set("command", argv[0]);
  set("argv", arguments);
  set("maxprocs", read_setting(settings::size).value_or(""));
  return hints;
}

std::string host_name() {
  utsname names{};
  if (::uname(&names) != 0) fail_system("cannot read the host's name");
  return names.nodename;
}

double seconds_now() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return seconds_in(now);
}

double seconds_per_tick() {
  timespec tick{};
  ::clock_getres(CLOCK_MONOTONIC, &tick);
  return seconds_in(tick);
}

void* allocate_memory(std::int64_t bytes) {
  if (bytes < 0) fail(ErrorClass::arg, "size is ", bytes, ", and must not be negative");
  void* memory = std::aligned_alloc(cache_line_bytes, round_up(std::max<std::size_t>(bytes, 1), cache_line_bytes));
  if (memory == nullptr) fail(ErrorClass::no_mem, "cannot allocate ", bytes, " bytes");
  return memory;
}

}  // namespace encore::bindings
