// A rank's images on its node. It follows runtime/store/catalog.hpp, with no pin.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "support/ids.hpp"
#include "tests/simulation/nodes/stand_ins.hpp"

namespace encore::simulation::nodes {

class Shelf {
 public:
  struct Buffer {
    File file;
    Epoch from{};
  };

  /// Null if the rank has stored nothing by then.
  [[nodiscard]] const Buffer* in_force(Epoch epoch) const {
    const Buffer* newest = nullptr;
    for (const Buffer& buffer : buffers_) {
      if (buffer.from <= epoch && buffer.from > (newest != nullptr ? newest->from : Epoch{0})) newest = &buffer;
    }
    return newest;
  }

  [[nodiscard]] std::string bytes(Epoch epoch) const {
    const Buffer* const buffer = in_force(epoch);
    return buffer != nullptr ? buffer->file.bytes : "";
  }

  void stage(Epoch committed, std::string image) {
    Buffer& buffer = buffers_[in_force(committed) == buffers_.data() ? 1 : 0];
    buffer.file.bytes = std::move(image);
    buffer.from = successor(committed);
  }

  void rewind(Epoch committed) {
    for (Buffer& buffer : buffers_) {
      if (buffer.from > committed) buffer.from = {};
    }
  }

  const File& make_room(std::string bytes) {
    rewind(Epoch{0});
    buffers_[0].file.bytes = std::move(bytes);
    return buffers_[0].file;
  }

  void install(Epoch epoch) { buffers_[0].from = epoch; }

 private:
  std::array<Buffer, 2> buffers_;
};

}  // namespace encore::simulation::nodes
