#include "runtime/agent/streams.hpp"

#include "runtime/agent/descriptors.hpp"

namespace encore::agent {

OutputPipes::OutputPipes(const Streams& streams) {
  const auto open = [](Descriptor& reader, Descriptor& writer) {
    Pipe pipe = open_pipe();
    make_nonblocking(pipe.reader);
    reader = std::move(pipe.reader);
    writer = std::move(pipe.writer);
  };
  open(readers.out, writers.out);
  if (!streams.merges_streams()) open(readers.err, writers.err);
}

}  // namespace encore::agent
