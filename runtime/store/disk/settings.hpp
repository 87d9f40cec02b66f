#pragma once

#include <string>

namespace encore::store::disk {

struct Settings {
  std::string path;
  int keep = 2;  // epochs; at least one
  bool compresses = false;
};

}  // namespace encore::store::disk
