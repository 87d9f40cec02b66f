#include "runtime/store/memory_level.hpp"

#include <algorithm>

#include "runtime/store/buffer.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace encore::store {
namespace {

class PinnedEpoch final : public HeldEpoch {
 public:
  PinnedEpoch(const MemoryLevel& level, EpochFacts facts) : level_(level), facts_(facts) {}
  PinnedEpoch(const PinnedEpoch&) = delete;
  PinnedEpoch& operator=(const PinnedEpoch&) = delete;
  ~PinnedEpoch() override { level_.catalog().pinned().store(Epoch{0}); }

  [[nodiscard]] EpochFacts facts() const override { return facts_; }

  [[nodiscard]] std::uint64_t image_bytes(int rank) const override {
    const Shelf& shelf = level_.catalog().shelf(rank);
    const std::optional<int> buffer = shelf.in_force(facts_.epoch);
    return buffer ? shelf.labels[*buffer].bytes : 0;
  }

  void read(int rank, const Sink& sink) const override {
    constexpr std::uint64_t piece_bytes = std::uint64_t{256} << 10;  // it stays in the cache while the sink works
    const std::optional<int> buffer = level_.catalog().shelf(rank).in_force(facts_.epoch);
    const std::uint64_t bytes = image_bytes(rank);
    std::vector<std::byte> room(std::min(bytes, piece_bytes));
    for (std::uint64_t offset = 0; offset < bytes; offset += piece_bytes) {
      const auto piece = std::span(room).first(std::min(bytes - offset, piece_bytes));
      if (read_at(level_.buffers(rank)[*buffer], offset, piece, "a checkpoint buffer") != piece.size()) {
        fail(ErrorClass::intern, "rank ", rank, "'s checkpoint buffer is shorter than its image");
      }
      sink(piece);
    }
  }

 private:
  const MemoryLevel& level_;
  EpochFacts facts_;
};

}  // namespace

MemoryLevel::MemoryLevel(protocol::Board& board, int ranks)
    : board_(board), catalog_(Catalog::create(ranks)), buffers_(ranks) {
  std::ranges::generate(buffers_, create_buffer_files);
}

std::vector<Epoch> MemoryLevel::epochs() const {
  const Epoch epoch = board_.commit().verdict().epoch();
  return epoch == Epoch{0} ? std::vector<Epoch>() : std::vector{epoch};
}

std::unique_ptr<HeldEpoch> MemoryLevel::open(Epoch epoch) {
  // A rank reuses this epoch's buffer only after it has seen the next commit. If that comes after the check below,
  // the rank sees the pin too.
  catalog_.pinned().store(epoch);
  const bool is_current = epoch != Epoch{0} && board_.commit().verdict().epoch() == epoch;
  auto held = std::make_unique<PinnedEpoch>(*this, EpochFacts{epoch, catalog_.ranks(), board_.reserve_unique(0)});
  return is_current ? std::move(held) : nullptr;
}

void MemoryLevel::store(const HeldEpoch& source) {
  const EpochFacts facts = source.facts();
  invariant(facts.ranks == catalog_.ranks() && epochs().empty(), "only a new job of the same size resumes");
  try {
    for (int rank = 0; rank < facts.ranks; ++rank) {
      const Descriptor& file = buffers_[rank][0];
      fit_memory_file(file, source.image_bytes(rank), 0);
      std::uint64_t offset = 0;
      source.read(rank, [&](std::span<const std::byte> piece) {
        write_at(file, offset, piece, "a checkpoint buffer");
        offset += piece.size();
      });
    }
  } catch (...) {
    for (const BufferFiles& files : buffers_) fit_memory_file(files[0], 0, 0);
    throw;
  }
  for (int rank = 0; rank < facts.ranks; ++rank) {
    Shelf::Label& label = catalog_.shelf(rank).labels[0];
    label.bytes = source.image_bytes(rank);
    label.from.store(facts.epoch);
  }
  board_.reserve_unique(facts.unique_numbers);
  board_.commit().begin_at(facts.epoch);
}

}  // namespace encore::store
