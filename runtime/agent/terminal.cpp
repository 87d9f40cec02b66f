#include "runtime/agent/terminal.hpp"

namespace encore::agent {

void Terminal::hold_output(Holdback::EpochSource epoch, std::string_view secret) {
  holdback_.emplace(loop_, console_, std::move(epoch), static_cast<int>(processes_.size()), secret);
}

void Terminal::open(int rank, OutputEnds readers) {
  ++processes_[rank];
  if (holdback_) holdback_->open(rank, std::exchange(readers.out, {}));
  console_.open(rank, writer(rank), std::move(readers));
}

Descriptor Terminal::open_for_marks(int rank) const {
  return holdback_ ? holdback_->open_for_marks(rank) : Descriptor();
}

void Terminal::open_relayed(int rank) {
  ++processes_[rank];
  if (holdback_) holdback_->begin_process(rank);
}

void Terminal::feed(int rank, Stream stream, std::string_view bytes) {
  if (holdback_ && stream == Stream::out) return holdback_->feed(rank, bytes);
  console_.feed(rank, writer(rank), stream, bytes);
}

void Terminal::close_relayed(int rank) {
  if (holdback_) holdback_->end_process(rank);
  close(rank);
}

Output::Writer Terminal::writer(int rank) const {
  return Output::Writer{processes_[rank] * std::ssize(processes_) + rank};
}

}  // namespace encore::agent
