#pragma once

#include <string>

#include "support/error.hpp"

namespace encore::store::disk {

/// A stored file is not what was written. Only this makes a resume go back an epoch: any other failure, such as too
/// little memory or a missing permission, says nothing against the epoch.
class Damage : public Error {
 public:
  Damage(const std::string& path, const std::string& finding) : Error(ErrorClass::other, text(path, ' ', finding)) {}
  /// As another node has described it.
  explicit Damage(const std::string& whole) : Error(ErrorClass::other, whole) {}
};

}  // namespace encore::store::disk
