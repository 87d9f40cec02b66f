#include "runtime/bootstrap/direct/fields.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "support/error.hpp"

namespace encore::runtime {
namespace {

using FieldLength = std::uint32_t;

bool read_whole(int pipe, char* to, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got = ::read(pipe, to + done, bytes - done);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) done += got;
  }
  return true;
}

[[noreturn]] void refuse_fields() {
  fail(ErrorClass::other, "the ranks and mpirun are not all of one version of Encore");
}

}  // namespace

std::string pack_fields(const std::vector<std::string>& fields) {
  std::string bytes;
  for (const std::string& field : fields) {
    const auto length = static_cast<FieldLength>(field.size());
    bytes.append(reinterpret_cast<const char*>(&length), sizeof length).append(field);
  }
  return bytes;
}

std::vector<std::string> unpack_fields(std::string_view bytes, std::optional<std::size_t> count) {
  std::vector<std::string> fields;
  while (!bytes.empty()) {
    FieldLength length = 0;
    bytes.copy(reinterpret_cast<char*>(&length), sizeof length);
    if (bytes.size() < sizeof length + length) refuse_fields();
    fields.emplace_back(bytes.substr(sizeof length, length));
    bytes.remove_prefix(sizeof length + length);
  }
  if (count && fields.size() != *count) refuse_fields();
  return fields;
}

std::string pack_numbers(const std::vector<int>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(int)};
}

std::vector<int> unpack_numbers(std::string_view bytes) {
  std::vector<int> numbers(bytes.size() / sizeof(int));
  bytes.copy(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(int));
  return numbers;
}

std::string pack_census(const Census& census) {
  return pack_fields(
      {census.program, pack_fields(census.arguments), pack_fields(census.hosts), pack_numbers(census.homes)});
}

Census unpack_census(std::string_view bytes) {
  const std::vector<std::string> fields = unpack_fields(bytes, 4);
  return {fields[0], unpack_fields(fields[1]), unpack_fields(fields[2]), unpack_numbers(fields[3])};
}

void announce(const std::string& field) {
  const std::string bytes = pack_fields({field});
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = ::write(STDOUT_FILENO, bytes.data() + done, bytes.size() - done);
    if (written < 0 && errno != EINTR) fail_system("cannot reach the rank that has started this process");
    if (written > 0) done += written;
  }
}

std::optional<std::string> read_announcement(int pipe) {
  constexpr FieldLength most_bytes = 1 << 20;
  FieldLength length = 0;
  if (!read_whole(pipe, reinterpret_cast<char*>(&length), sizeof length) || length > most_bytes) return std::nullopt;
  std::string field(length, '\0');
  return read_whole(pipe, field.data(), length) ? std::optional(field) : std::nullopt;
}

}  // namespace encore::runtime
