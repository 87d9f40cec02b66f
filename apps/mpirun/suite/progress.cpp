#include "apps/mpirun/suite/progress.hpp"

#include <sys/ioctl.h>

#include <cstdio>
#include <cstdlib>

#include "support/log.hpp"
#include "support/text.hpp"

namespace encore::suite {
namespace {

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress() : is_terminal_(can_redraw()) {}

void Progress::show(std::string state) {
  state_ = std::move(state);
  refresh();
}

void Progress::refresh() {
  const agent::Clock::time_point now = agent::Clock::now();
  std::string line = text('[', (now - start_) / std::chrono::seconds(1), " s] ", state_);
  if (is_terminal_) {
    line = line.substr(0, terminal_columns() - 1);  // one that wrapped could not be erased
    if (std::exchange(drawn_, line) != line) std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
  } else if (now >= next_log_) {
    log_line("mpirun: " + line);
    next_log_ = now + std::max<agent::Clock::duration>(std::chrono::seconds(5), (now - start_) / 10);
  }
}

void Progress::erase() {
  if (!std::exchange(drawn_, {}).empty()) std::fputs("\r\x1b[K", stderr);
  next_log_ = agent::Clock::now();
}

}  // namespace encore::suite
