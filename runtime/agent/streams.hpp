// Where the standard streams of a node's ranks lead.
#pragma once

#include <array>
#include <string>

#include "support/descriptor.hpp"

namespace encore::agent {

/// One side of the pipes that carry a process's output.
struct OutputEnds {
  Descriptor out;
  Descriptor err;  // unset if `out` serves both
};

class Streams {
 public:
  virtual ~Streams() = default;

  /// Whether a process's two streams may as well be one pipe, which keeps its lines in order.
  [[nodiscard]] virtual bool merges_streams() const = 0;
  /// Takes the reading ends, which do not block, for the rank's next process. Its last has been closed.
  virtual void open(int rank, OutputEnds readers) = 0;
  /// The stdin for that process, if the rank is 0.
  virtual Descriptor open_input() = 0;
  /// The same for a process that runs already: takes the writing end of its stdin.
  virtual void feed_input(Descriptor pipe) = 0;
  /// Another writing end of that stdout, if output is held and the process has not closed it.
  [[nodiscard]] virtual Descriptor open_for_marks(int rank) const = 0;
  /// Passes on what the rank's process has written so far.
  virtual void catch_up(int rank) = 0;
  /// The same, and takes no more.
  virtual void close(int rank) = 0;
  /// A line of mpirun's own.
  virtual void say(const std::string& line) = 0;
};

struct OutputPipes {
  explicit OutputPipes(const Streams& streams);

  /// A process's stdin, stdout and stderr.
  [[nodiscard]] std::array<int, 3> with_input(const Descriptor& in) const {
    return {in.get(), writers.out.get(), (writers.err ? writers.err : writers.out).get()};
  }

  OutputEnds readers;
  OutputEnds writers;
};

}  // namespace encore::agent
