#include "mpi/coll/across/bundles.hpp"

namespace encore::mpi {
namespace {

void join_adjacent(std::vector<Buffer>& pieces) {
  std::size_t kept = 0;
  for (const Buffer& piece : pieces) {
    Buffer& last = pieces[kept > 0 ? kept - 1 : 0];
    if (kept > 0 && last.type->is_dense() && piece.type->is_dense() &&
        displaced(dense_data(last), last.bytes()) == dense_data(piece)) {
      last = byte_buffer(dense_data(last), last.bytes() + piece.bytes());
    } else {
      pieces[kept++] = piece;
    }
  }
  pieces.resize(kept);
}

}  // namespace

/// Calls `stage(piece, room)` for each piece that travels in scratch memory.
template <typename Stage>
void Bundles::make_messages(Stage stage) {
  messages_.swap(pieces_);
  pieces_.clear();
  if (messages_.size() <= 1) return;
  std::erase_if(messages_, [](const Buffer& piece) { return piece.bytes() == 0; });
  std::int64_t total = 0;
  for (const Buffer& piece : messages_) total += piece.bytes();
  if (total >= small_bytes_ * std::ssize(messages_)) return;
  join_adjacent(messages_);
  if (messages_.size() == 1) return;
  const Buffer bundle = steps_.scratch(byte_buffer(nullptr, total));
  std::int64_t offset = 0;
  for (const Buffer& piece : messages_) {
    stage(piece, Items{offset, piece.bytes()}.of(bundle));
    offset += piece.bytes();
  }
  messages_.assign(1, bundle);
}

void Bundles::pack() {
  make_messages([&](const Buffer& piece, const Buffer& room) { steps_.copy(piece, room); });
}

void Bundles::send_packed(int rank) {
  for (const Buffer& message : messages_) steps_.send(rank, message);
}

void Bundles::receive(int rank) {
  make_messages([&](const Buffer& piece, const Buffer& room) { unpacking_.emplace_back(room, piece); });
  for (const Buffer& message : messages_) steps_.receive(rank, message);
}

void Bundles::finish() {
  steps_.fence();
  for (const auto& [room, piece] : unpacking_) steps_.copy(room, piece);
  unpacking_.clear();
}

}  // namespace encore::mpi
