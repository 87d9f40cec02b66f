// The control record: where the program stood at a commit, and which saved region belongs in which place.
// docs/kokkos.md states its format.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "numbers.hpp"
#include "words.hpp"

namespace encore::kokkos::detail {

inline constexpr const char* control_name = "kokkos/.cursor";  // which has the library wait for our restore

struct Control {
  static constexpr std::int64_t format = 1;

  struct Loop {
    std::string name;
    std::int64_t iteration = 0;
  };
  /// An allocation that a region has held.
  struct Piece {
    std::string name;  // in the store; empty if it is transient
    std::string label;
    std::string element_type;
    std::int64_t bytes = 0;
    std::int64_t loop = 0;      // the last that held it
    std::int64_t optional = 0;  // 1 if it was called transient
  };
  struct View {
    enum : std::int64_t { transient_for_good = -1, freed = -2, bound = -3 };
    std::int64_t piece = freed;  // an index, or why there is none
    std::int64_t offset = 0;     // of a subview, in bytes
    std::int64_t transient = 0;
    std::int64_t habit = 0;
    std::string extents;
    std::string first_label;  // of the view that was in this place when the region first ran
  };
  struct Region {
    std::string label;
    std::int64_t loop = 0;
    std::int64_t iteration = 0;
    std::vector<View> views;
    std::vector<View> transients;
    std::vector<std::string> extras;  // their names in the store
  };

  std::int64_t committer = 0;  // an index of `regions`
  std::int64_t has_warned = 0;
  std::vector<Loop> loops;
  std::vector<Piece> pieces;
  std::vector<Region> regions;
  std::vector<std::string> variables;
  std::vector<CapturedNumber> numbers;  // of the committer

  const Region* find_region(std::string_view label) const {
    for (const Region& region : regions) {
      if (region.label == label) return &region;
    }
    return nullptr;
  }

  /// The iteration of the loop that has this name or a region with this label, or -1.
  std::int64_t iteration_of(std::string_view label) const {
    if (const Region* region = find_region(label)) return loops[region->loop].iteration;
    for (const Loop& loop : loops) {
      if (loop.name == label) return loop.iteration;
    }
    return -1;
  }
};

/// The record's fields in their order, for both writing and reading.
template <typename Coder, typename AnyControl>
void code_fields(Coder& coder, AnyControl& control) {
  coder.fields(control.committer, control.has_warned);
  coder.list(control.loops, [&](auto& loop) { coder.fields(loop.name, loop.iteration); });
  coder.list(control.pieces, [&](auto& piece) {
    coder.fields(piece.name, piece.label, piece.element_type, piece.bytes, piece.loop, piece.optional);
  });
  coder.list(control.regions, [&](auto& region) {
    coder.fields(region.label, region.loop, region.iteration);
    for (auto* views : {&region.views, &region.transients}) {
      coder.list(*views, [&](auto& view) {
        coder.fields(view.piece, view.offset, view.transient, view.habit, view.extents, view.first_label);
      });
    }
    coder.list(region.extras, [&](auto& name) { coder.fields(name); });
  });
  coder.list(control.variables, [&](auto& name) { coder.fields(name); });
  coder.list(control.numbers, [&](auto& number) { coder.fields(number.word, number.bits); });
}

inline constexpr std::string_view control_magic = "encore-kokkos ";

class ControlWriter {
 public:
  static std::string write(const Control& control) {
    ControlWriter writer;
    writer.fields(Control::format);
    code_fields(writer, control);
    return std::move(writer.text_);
  }

  template <typename... Fields>
  void fields(const Fields&... each) {
    (put(each), ...);
    text_.back() = '\n';
  }

  template <typename Item, typename Code>
  void list(const std::vector<Item>& items, const Code& code) {
    fields(static_cast<std::int64_t>(items.size()));
    for (const Item& item : items) code(item);
  }

 private:
  void put(std::int64_t number, char after = ' ') {
    char digits[24];
    char* end = std::to_chars(digits, digits + sizeof digits - 1, number).ptr;
    *end++ = after;
    text_.append(digits, end - digits);
  }

  void put(const std::string& text) {
    put(static_cast<std::int64_t>(text.size()), ':');
    (text_ += text) += ' ';
  }

  std::string text_{control_magic};
};

class ControlReader {
 public:
  static Control read(std::string_view text) {
    require(text.substr(0, control_magic.size()) == control_magic);
    ControlReader reader(text.substr(control_magic.size()));
    std::int64_t format = 0;
    reader.fields(format);
    if (format != Control::format) {
      throw Error("the checkpoint's Kokkos record has format " + std::to_string(format) +
                  ", and this program reads only format 1: build it with a newer Encore");
    }
    Control control;
    code_fields(reader, control);
    require(reader.rest_.empty() && is_index(control.committer, control.regions));
    for (const Control::Region& region : control.regions) {
      require(is_index(region.loop, control.loops));
      for (const auto* views : {&region.views, &region.transients}) {
        for (const Control::View& view : *views) {
          require(view.piece < 0 ? view.piece >= Control::View::bound : is_index(view.piece, control.pieces));
        }
      }
    }
    for (const Control::Piece& piece : control.pieces) require(is_index(piece.loop, control.loops));
    return control;
  }

  template <typename... Fields>
  void fields(Fields&... each) {
    (take(each), ...);
  }

  template <typename Item, typename Code>
  void list(std::vector<Item>& items, const Code& code) {
    items.resize(take_length());
    for (Item& item : items) code(item);
  }

 private:
  explicit ControlReader(std::string_view text) : rest_(text) {}

  static void require(bool sound) {
    if (!sound)
      throw Error("the saved region " + in_quotes(control_name) + " is not the Kokkos bridge's record, or is damaged");
  }

  template <typename Item>
  static bool is_index(std::int64_t index, const std::vector<Item>& items) {
    return static_cast<std::size_t>(index) < items.size();
  }

  void take(std::int64_t& number) {
    const char* last = rest_.data() + rest_.size();
    const auto [end, error] = std::from_chars(rest_.data(), last, number);
    require(error == std::errc() && end != last);
    rest_.remove_prefix(end + 1 - rest_.data());
  }

  void take(std::string& text) {
    const std::size_t length = take_length();
    require(length < rest_.size());
    text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
  }

  std::size_t take_length() {
    std::int64_t length = 0;
    take(length);
    require(static_cast<std::size_t>(length) <= rest_.size());
    return length;
  }

  std::string_view rest_;
};

}  // namespace encore::kokkos::detail
