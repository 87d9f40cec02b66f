// The program's serializers and deserializers, and the record of what they listed (rules 9 to 12).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mpi/objects/registry.hpp"
#include "runtime/store/record_store.hpp"
#include "serialize/snapshot.hpp"

namespace encore::stages {

/// A program's function, with the trampoline that calls it as its binary interface demands.
template <typename Trampoline>
struct Callback {
  void (*function)();
  Trampoline* call;

  friend bool operator==(const Callback&, const Callback&) = default;
};

using Serializer = Callback<serialize::HandleLists(void (*)())>;
using Deserializer = Callback<void(void (*)(), const serialize::HandleLists&)>;

class SavedHandles {
 public:
  SavedHandles(mpi::Registry& registry, runtime::RecordStore store) : registry_(registry), store_(store) {}

  void add(Serializer serializer);
  void add(Deserializer deserializer);

  void serialize();
  void deserialize();
  void free_stale(Serializer serializer);
  /// free_stale() with each registered serializer.
  void free_all_stale();

  /// Whether an attempt to commit has anything to store. If so, stage() comes before the vote.
  [[nodiscard]] bool has_changed() const {
    return is_relisted_ || listing_error_ || (listed_ && registry_.revision() != revision_);
  }
  void stage(Epoch committed);
  /// After an attempt that followed stage(), unless a fault revoked it.
  void keep_staged();
  void drop_staged(Epoch committed);

  /// Goes back to the record of `committed`, as a recovery does.
  void rewind(Epoch committed);

 private:
  mpi::Registry& registry_;
  runtime::RecordStore store_;
  std::vector<Serializer> serializers_;
  std::vector<Deserializer> deserializers_;

  std::optional<serialize::Snapshot> listed_;  // absent until a generation first serializes or deserializes
  bool is_relisted_ = false;                   // since the last commit
  std::uint64_t revision_ = 0;                 // the registry's, at the last commit
  std::optional<Error> listing_error_;         // it bars checkpoints, which would lack the handles
  std::string staged_record_;

  std::string committed_record_;
  // The record's objects, once there is a need for them. They are made once in a generation, because two
  // communicators with one context would count their collectives apart.
  std::optional<serialize::Snapshot> committed_;
};

}  // namespace encore::stages
