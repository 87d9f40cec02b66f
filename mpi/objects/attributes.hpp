// Values that a program caches on an object.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "mpi/objects/handle_table.hpp"
#include "support/ref.hpp"

namespace encore::mpi {

/// The bindings implement it with the program's callbacks, and throw if one of those fails.
class Keyval : public RefCounted {
 public:
  /// The value for a duplicate of `owner`, if it gets one.
  virtual std::optional<void*> copy(Handle owner, void* value) const = 0;
  virtual void destroy(Handle owner, void* value) const = 0;
};

/// Callbacks may call back into the same object, so nothing here holds a position across one.
class Attributes {
 public:
  [[nodiscard]] std::optional<void*> find(const Keyval& key) const;
  void set(Handle owner, const Keyval& key, void* value);
  void erase(Handle owner, const Keyval& key);
  /// Newest first.
  void clear(Handle owner);
  /// Adds to `copies` what the callbacks grant a duplicate. If one fails, the earlier copies are there.
  void duplicate(Handle owner, Attributes& copies) const;

 private:
  std::vector<std::pair<Ref<const Keyval>, void*>> entries_;
};

}  // namespace encore::mpi
