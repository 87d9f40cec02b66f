#include "bindings/error_codes.hpp"

#include "bindings/errors.hpp"

namespace encore::bindings {

const AddedErrors::Entry* AddedErrors::find(int code) const {
  const auto found = entries_.find(code);
  return found != entries_.end() ? &found->second : nullptr;
}

AddedErrors::Entry& AddedErrors::added(int code) {
  if (!entries_.contains(code)) fail(ErrorClass::arg, code, " is no error code or class that the program has added");
  return entries_[code];
}

int AddedErrors::add_class() {
  last_class_ = next_code();
  entries_[last_class_] = {last_class_, ""};
  return last_class_;
}

int AddedErrors::add_code(int error_class) {
  if (class_of_error(error_class) != error_class) fail(ErrorClass::arg, error_class, " is a code, and not a class");
  const int code = next_code();
  entries_[code] = {error_class, ""};
  return code;
}

void AddedErrors::set_text(int code, std::string_view text) {
  if (text.size() >= MPI_MAX_ERROR_STRING) {
    fail(ErrorClass::arg, "the text has ", text.size(), " bytes, and the limit is ", MPI_MAX_ERROR_STRING - 1);
  }
  added(code).text = text;
}

void AddedErrors::remove_code(int code) {
  if (added(code).error_class == code) fail(ErrorClass::arg, code, " is a class; use MPI_Remove_error_class");
  if (!added(code).text.empty())
    fail(ErrorClass::arg, "code ", code, " has a text; call MPI_Remove_error_string first");
  entries_.erase(code);
}

void AddedErrors::remove_class(int error_class) {
  if (added(error_class).error_class != error_class) fail(ErrorClass::arg, error_class, " is a code, and not a class");
  int last = MPI_ERR_LASTCODE;
  for (const auto& [code, entry] : entries_) {
    if (entry.error_class == error_class && (code != error_class || !entry.text.empty())) {
      fail(ErrorClass::arg, "class ", error_class, " still has a code or a text; remove those first");
    }
    if (entry.error_class == code && code != error_class) last = code;
  }
  entries_.erase(error_class);
  last_class_ = last;
}

}  // namespace encore::bindings
