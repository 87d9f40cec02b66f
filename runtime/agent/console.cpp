#include "runtime/agent/console.hpp"

#include <sys/stat.h>

#include "support/text.hpp"

namespace encore::agent {
namespace {

bool streams_are_one() {
  struct stat out {};
  struct stat err {};
  return ::fstat(STDOUT_FILENO, &out) == 0 && ::fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
         out.st_ino == err.st_ino;
}

}  // namespace

Console::Console(EventLoop& loop, bool tags_output) : tags_output_(tags_output), in_(loop), out_(loop, STDOUT_FILENO) {
  if (!streams_are_one()) separate_err_.emplace(loop, STDERR_FILENO);
}

std::string Console::tag_of(int rank) const { return tags_output_ ? text("[", rank, "] ") : ""; }

void Console::open(int rank, Output::Writer writer, OutputEnds readers) {
  if (readers.out) out_.adopt(writer, tag_of(rank), std::move(readers.out));
  if (readers.err) err().adopt(writer, tag_of(rank), std::move(readers.err));
}

void Console::catch_up(Output::Writer writer) {
  out_.catch_up(writer);
  if (separate_err_) separate_err_->catch_up(writer);
}

void Console::close(Output::Writer writer) {
  out_.close(writer);
  if (separate_err_) separate_err_->close(writer);
}

void Console::say(const std::string& line) { err().say("mpirun: " + line); }

}  // namespace encore::agent
