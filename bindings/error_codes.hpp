// The error classes and codes that a program has added. They lie above MPI_ERR_LASTCODE.
#pragma once

#include <mpi.h>

#include <map>
#include <string>
#include <string_view>

namespace encore::bindings {

class AddedErrors {
 public:
  struct Entry {
    int error_class;  // a class is its own
    std::string text;
  };

  int add_class();
  int add_code(int error_class);
  void set_text(int code, std::string_view text);
  void remove_class(int error_class);
  void remove_code(int code);

  [[nodiscard]] const Entry* find(int code) const;
  /// For MPI_LASTUSEDCODE, which points to it.
  [[nodiscard]] const int& last_class() const { return last_class_; }

 private:
  Entry& added(int code);
  [[nodiscard]] int next_code() const { return entries_.empty() ? MPI_ERR_LASTCODE + 1 : entries_.rbegin()->first + 1; }

  std::map<int, Entry> entries_;
  int last_class_ = MPI_ERR_LASTCODE;
};

}  // namespace encore::bindings
