#include "runtime/agent/console.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "support/error.hpp"

namespace encore::agent {
namespace {

bool streams_are_one() {
  struct stat out {};
  struct stat err {};
  return ::fstat(STDOUT_FILENO, &out) == 0 && ::fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
         out.st_ino == err.st_ino;
}

Descriptor checked(int descriptor) {
  if (descriptor < 0) fail_system("cannot open a rank's standard streams");
  return Descriptor(descriptor);
}

}  // namespace

Console::Console(EventLoop& loop, bool tags_output) : tags_output_(tags_output), in_(loop), out_(loop, STDOUT_FILENO) {
  if (!streams_are_one()) separate_err_.emplace(loop, STDERR_FILENO);
}

std::string Console::tag_of(int rank) const { return tags_output_ ? text("[", rank, "] ") : ""; }

std::array<Descriptor, 3> Console::open(int rank, Output::Writer writer, Descriptor out) {
  Descriptor in = rank == 0 ? in_.open() : checked(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  // One pipe for both keeps a rank's own lines in the order in which it wrote them.
  const bool shares_pipe = !out && !separate_err_;
  if (!out) out = out_.open(writer, tag_of(rank));
  Descriptor error = shares_pipe ? checked(::fcntl(out.get(), F_DUPFD_CLOEXEC, 0)) : err().open(writer, tag_of(rank));
  return {std::move(in), std::move(out), std::move(error)};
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
