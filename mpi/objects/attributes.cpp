#include "mpi/objects/attributes.hpp"

namespace encore::mpi {

std::optional<void*> Attributes::find(const Keyval& key) const {
  for (const auto& [held, value] : entries_) {
    if (held.get() == &key) return value;
  }
  return std::nullopt;
}

void Attributes::set(Handle owner, const Keyval& key, void* value) {
  Ref<const Keyval> held(&key);
  erase(owner, key);
  entries_.emplace_back(std::move(held), value);
}

void Attributes::erase(Handle owner, const Keyval& key) {
  const std::optional<void*> value = find(key);
  if (!value) return;
  const Ref<const Keyval> held(&key);
  key.destroy(owner, *value);
  std::erase_if(entries_, [&](const auto& entry) { return entry.first == held; });
}

void Attributes::clear(Handle owner) {
  while (!entries_.empty()) erase(owner, *entries_.back().first);
}

void Attributes::duplicate(Handle owner, Attributes& copies) const {
  for (const auto& [key, value] : std::vector(entries_)) {
    if (const std::optional<void*> copy = key->copy(owner, value)) copies.entries_.emplace_back(key, *copy);
  }
}

}  // namespace encore::mpi
