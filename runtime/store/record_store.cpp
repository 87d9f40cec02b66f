#include "runtime/store/record_store.hpp"

#include <unistd.h>

#include "support/error.hpp"
#include "support/memory.hpp"

namespace encore::runtime {
namespace {

constexpr std::uint32_t store_version = 1;

}  // namespace

// The file is sparse. A head lies within one page, so that a kill cannot tear its write.
std::int64_t RecordStore::offset_of(int place) const {
  return (std::int64_t{rank_} * 2 + place) * static_cast<std::int64_t>(max_record_bytes + page_bytes);
}

RecordStore::Head RecordStore::read_head(int place) const {
  Head head;
  if (::pread(file_.get(), &head, sizeof head, offset_of(place)) < 0) fail_system("cannot read the handle record");
  return head;
}

void RecordStore::write_head(int place, const Head& head) const {
  if (::pwrite(file_.get(), &head, sizeof head, offset_of(place)) < 0) fail_system("cannot store the handle record");
}

std::optional<int> RecordStore::place_in_force(Epoch committed) const {
  std::optional<int> newest;
  Epoch newest_from{};
  for (const int place : {0, 1}) {
    const Epoch from = read_head(place).from;
    if (from > newest_from && from <= committed) {
      newest = place;
      newest_from = from;
    }
  }
  return newest;
}

std::string RecordStore::rewind(Epoch committed) {
  for (const int place : {0, 1}) {
    if (read_head(place).from > committed) write_head(place, {});
  }
  const std::optional<int> place = place_in_force(committed);
  if (!place) return {};
  const Head head = read_head(*place);
  if (head.version != store_version || head.bytes > max_record_bytes) {
    fail(ErrorClass::other, "the handle record was stored by another version of Encore");
  }
  std::string record(head.bytes, '\0');
  if (::pread(file_.get(), record.data(), record.size(), offset_of(*place) + std::int64_t{sizeof head}) !=
      static_cast<ssize_t>(record.size())) {
    fail_system("cannot read the handle record");
  }
  return record;
}

void RecordStore::stage(Epoch committed, std::string_view record) {
  if (record.size() > max_record_bytes) {
    fail(ErrorClass::no_mem, "the record of its handles has ", record.size(), " bytes; the limit is ",
         max_record_bytes);
  }
  const int place = 1 - place_in_force(committed).value_or(1);
  write_head(place, {});
  for (std::size_t done = 0; done < record.size();) {
    const auto offset = offset_of(place) + static_cast<std::int64_t>(sizeof(Head) + done);
    const ssize_t written = ::pwrite(file_.get(), record.data() + done, record.size() - done, offset);
    if (written < 0) fail_system("cannot store the handle record");
    done += static_cast<std::size_t>(written);
  }
  write_head(place, {store_version, successor(committed), record.size()});
}

}  // namespace encore::runtime
