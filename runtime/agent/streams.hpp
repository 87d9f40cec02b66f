// Where the standard streams of a node's ranks lead.
#pragma once

#include <array>
#include <string>

#include "support/descriptor.hpp"

namespace encore::agent {

class Streams {
 public:
  virtual ~Streams() = default;

  /// The stdin, stdout and stderr of the rank's next process. Its last has been closed.
  virtual std::array<Descriptor, 3> open(int rank) = 0;
  /// Another writing end of that stdout, if output is held and the process has not closed it.
  [[nodiscard]] virtual Descriptor open_for_marks(int rank) const = 0;
  /// Passes on what the rank's process has written so far.
  virtual void catch_up(int rank) = 0;
  /// The same, and takes no more.
  virtual void close(int rank) = 0;
  /// A line of mpirun's own.
  virtual void say(const std::string& line) = 0;
};

}  // namespace encore::agent
