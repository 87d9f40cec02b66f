// A job's checkpoints in memory on several nodes, as the disk deals with them. mpirun picks the epoch and keeps the
// manifest, and each agent copies the images of its own ranks.
//
// The flusher's thread calls the Memory, and has the loop's thread take each step that touches anything else.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "runtime/cluster/head/lines.hpp"
#include "runtime/protocol/cluster/chair.hpp"
#include "runtime/store/disk/memory.hpp"

namespace encore::cluster {

class Errands final : public store::disk::Memory {
 public:
  Errands(agent::EventLoop& loop, Lines& lines, protocol::Chair& chair, const std::vector<std::string>& hosts);

  [[nodiscard]] Epoch newest() const override { return newest_; }
  std::optional<Epoch> save_to(store::disk::DiskLevel& disk) override;
  void load(const store::disk::StoredEpoch* stored) override;
  void hang_up() override;

  // For the loop's thread.

  void take(int node, const ErrandDone& done);
  /// A node with ranks is lost, so the errand that is under way misses some.
  void lose(int node);
  /// Call it after each wait.
  void advance();

 private:
  /// Thrown through the disk level, which then drops the epoch's folder.
  struct Upheaval : std::exception {};

  /// Has the loop call `step` until that returns true.
  void await(const std::function<bool()>& step);
  std::optional<store::EpochFacts> pin();
  void unpin();
  void run(const Errand& errand, const std::function<void()>& on_success);
  [[nodiscard]] bool have_all_succeeded() const;
  [[nodiscard]] store::disk::WrittenImages gather_images() const;

  Lines& lines_;
  protocol::Chair& chair_;
  const std::vector<std::string>& hosts_;
  int ranks_;
  std::atomic<Epoch> newest_{};
  agent::Doorbell doorbell_;
  agent::Watch watch_;

  bool is_upset_ = false;
  std::set<int> awaited_;
  std::map<int, ErrandDone> answers_;  // the flusher's, once none is awaited

  std::mutex mutex_;
  std::condition_variable step_taken_;
  const std::function<bool()>* step_ = nullptr;
  bool has_hung_up_ = false;
};

}  // namespace encore::cluster
