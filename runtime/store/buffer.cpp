#include "runtime/store/buffer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/headroom.hpp"
#include "support/memory.hpp"

namespace encore::store {
namespace {

constexpr std::uint64_t step_bytes = std::uint64_t{16} << 20;
constexpr std::uint64_t small_bytes = std::uint64_t{256} << 10;  // not worth asking for, or giving back

bool is_wasteful(std::uint64_t capacity, std::uint64_t bytes) { return capacity > small_bytes && bytes < capacity / 4; }

[[noreturn]] void fail_for_memory(std::uint64_t bytes, const std::string& cause) {
  fail(ErrorClass::no_mem, "too little memory for a checkpoint of ", bytes, " bytes: ", cause);
}

std::uint64_t size_of(const Descriptor& file) { return file_size(file, "a checkpoint buffer"); }

void cut(const Descriptor& file, std::uint64_t bytes) {
  if (::ftruncate(file.get(), static_cast<off_t>(bytes)) != 0) fail_system("cannot shrink a checkpoint buffer");
}

/// Linux would rather kill a process than refuse it pages, so this asks before each step. Returns why it stopped
/// short, if it did.
std::string grow(const Descriptor& file, std::uint64_t size, std::uint64_t wanted, int rivals) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && wanted > limit.rlim_cur) {
    return text("files, even in memory, are limited to ", limit.rlim_cur, " bytes (ulimit -f)");
  }
  while (size < wanted) {
    const std::uint64_t step = std::min(wanted - size, step_bytes);
    const auto headroom = step > small_bytes ? memory_headroom() : std::nullopt;
    if (headroom && *headroom < wanted - size + step * rivals) return text("only ", *headroom, " bytes are free");
    if (::fallocate(file.get(), 0, static_cast<off_t>(size), static_cast<off_t>(step)) == 0) {
      size += step;
    } else if (errno != EINTR) {
      return std::generic_category().message(errno);
    }
  }
  return {};
}

}  // namespace

std::uint64_t fit_memory_file(const Descriptor& file, std::uint64_t bytes, int rivals) {
  const std::uint64_t size = size_of(file);
  const std::uint64_t wanted = round_up(bytes, page_bytes);
  if (wanted <= size) {
    if (!is_wasteful(size, bytes)) return size;
    cut(file, wanted);
  } else if (const std::string obstacle = grow(file, size, wanted, rivals); !obstacle.empty()) {
    cut(file, size);
    fail_for_memory(bytes, obstacle);
  }
  return wanted;
}

Buffer::~Buffer() {
  if (data_ != nullptr) ::munmap(data_, mapped_bytes_);
}

std::span<const std::byte> Buffer::contents(std::uint64_t bytes) {
  if (bytes > mapped_bytes_) map(size_of(file_));
  return {data_, bytes};
}

std::span<std::byte> Buffer::room(std::uint64_t bytes, int rivals) {
  if (bytes <= mapped_bytes_ && !is_wasteful(mapped_bytes_, bytes)) return {data_, bytes};
  const std::uint64_t size = size_of(file_);
  const std::uint64_t fitted = fit_memory_file(file_, bytes, rivals);
  try {
    map(fitted);
  } catch (const Error&) {
    if (fitted > size) cut(file_, size);
    throw;
  }
  return {data_, bytes};
}

void Buffer::map(std::uint64_t bytes) {
  void* address = data_ == nullptr ? ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0)
                                   : ::mremap(data_, mapped_bytes_, bytes, MREMAP_MAYMOVE);
  if (address == MAP_FAILED) fail_for_memory(bytes, "cannot map it: " + std::generic_category().message(errno));
  data_ = static_cast<std::byte*>(address);
  ::madvise(data_, bytes, MADV_DONTDUMP);
  // One call instead of a fault for each page. Before Linux 5.14 it fails, and the faults do the same.
  if (bytes > mapped_bytes_) ::madvise(data_ + mapped_bytes_, bytes - mapped_bytes_, MADV_POPULATE_READ);
  mapped_bytes_ = bytes;
}

}  // namespace encore::store
