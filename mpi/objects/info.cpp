#include "mpi/objects/info.hpp"

#include "support/error.hpp"

namespace encore::mpi {

std::size_t Hints::position_of(std::string_view key) const {
  if (key.empty() || key.size() > max_key_bytes) {
    fail(ErrorClass::info_key, "a key has 1 to ", max_key_bytes, " characters, and this one has ", key.size());
  }
  std::size_t position = 0;
  while (position < entries_.size() && entries_[position].first != key) ++position;
  return position;
}

const std::string* Hints::find(std::string_view key) const {
  const std::size_t position = position_of(key);
  return position < entries_.size() ? &entries_[position].second : nullptr;
}

const std::string& Hints::key_at(int position) const {
  if (position < 0 || static_cast<std::size_t>(position) >= entries_.size()) {
    fail(ErrorClass::arg, "there is no key number ", position, " among ", entries_.size());
  }
  return entries_[position].first;
}

void Hints::set(std::string_view key, std::string_view value) {
  const std::size_t position = position_of(key);
  if (value.size() > max_value_bytes) {
    fail(ErrorClass::info_value, "a value has at most ", max_value_bytes, " characters, and this has ", value.size());
  }
  if (position == entries_.size()) entries_.emplace_back(key, "");
  entries_[position].second = value;
}

void Hints::erase(std::string_view key) {
  const std::size_t position = position_of(key);
  if (position == entries_.size()) fail(ErrorClass::info_nokey, "there is no key '", key, "'");
  entries_.erase(entries_.begin() + static_cast<long>(position));
}

void Hints::merge(const Hints& newer) {
  for (const auto& [key, value] : newer.entries_) set(key, value);
}

}  // namespace encore::mpi
