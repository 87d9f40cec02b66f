#include "stages/saved_handles.hpp"

#include <algorithm>

#include "serialize/record.hpp"

namespace encore::stages {
namespace {

template <typename T>
void add_once(std::vector<T>& list, const T& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
}

template <typename T>
bool is_from_loop(const mpi::HandleTable<T>& table, mpi::Handle handle) {
  return table.find(handle) != nullptr && table.origin(handle) == mpi::Origin::loop;
}

}  // namespace

void SavedHandles::add(Serializer serializer) { add_once(serializers_, serializer); }
void SavedHandles::add(Deserializer deserializer) { add_once(deserializers_, deserializer); }

void SavedHandles::serialize() {
  std::vector<serialize::HandleLists> lists;
  // By index, since a handler may register another.
  while (lists.size() < serializers_.size()) {
    const Serializer serializer = serializers_[lists.size()];
    lists.push_back(serializer.call(serializer.function));
  }
  serialize::Snapshot snapshot;
  try {
    snapshot = serialize::capture(registry_, lists);
  } catch (const Error& error) {
    listing_error_ = error;
    throw;
  }
  listing_error_.reset();
  if (listed_ == snapshot) return;
  listed_ = std::move(snapshot);
  is_relisted_ = true;
}

void SavedHandles::deserialize() {
  if (committed_record_.empty()) return;
  if (!committed_) committed_ = serialize::decode(registry_, committed_record_);
  if (!listed_) {
    listed_ = committed_;
    revision_ = registry_.revision();
  }
  serialize::Snapshot wanted = *committed_;
  wanted.resize(std::min(wanted.size(), deserializers_.size()));
  const std::vector<serialize::HandleLists> lists = serialize::hand_out(registry_, wanted);
  for (std::size_t i = 0; i < lists.size(); ++i) deserializers_[i].call(deserializers_[i].function, lists[i]);
}

void SavedHandles::free_stale(Serializer serializer) {
  const serialize::HandleLists lists = serializer.call(serializer.function);
  for (const mpi::Handle handle : lists.communicators) {
    if (is_from_loop(registry_.communicators, handle)) registry_.free_communicator(handle);
  }
  for (const mpi::Handle handle : lists.groups) {
    if (is_from_loop(registry_.groups, handle)) registry_.groups.remove(handle);
  }
  for (const mpi::Handle handle : lists.datatypes) {
    if (is_from_loop(registry_.datatypes, handle)) registry_.datatypes.remove(handle);
  }
}

void SavedHandles::free_all_stale() {
  for (const Serializer serializer : std::vector(serializers_)) free_stale(serializer);
}

void SavedHandles::stage(Epoch committed) {
  if (listing_error_) throw Error(*listing_error_);
  staged_record_ = serialize::encode(*listed_);
  if (staged_record_ != committed_record_) store_.stage(committed, staged_record_);
}

void SavedHandles::keep_staged() {
  committed_record_ = std::move(staged_record_);
  committed_ = listed_;
  is_relisted_ = false;
  revision_ = registry_.revision();
}

void SavedHandles::drop_staged(Epoch committed) { store_.rewind(committed); }

void SavedHandles::rewind(Epoch committed) {
  committed_record_ = store_.rewind(committed);
  committed_.reset();
  listed_.reset();
  listing_error_.reset();
  is_relisted_ = false;
}

}  // namespace encore::stages
