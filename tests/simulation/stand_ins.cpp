#include "tests/simulation/stand_ins.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "runtime/store/buffer.hpp"
#include "support/files.hpp"

namespace encore {
namespace {

simulation::Memory* backing = nullptr;
int backed_ranks = 0;
int buffers_handed_out = 0;

/// Negative, so that nothing is closed.
Descriptor buffer_file(int index) { return Descriptor(-2 - index); }

simulation::Image& image_in(const Descriptor& file) {
  const int index = -2 - file.get();
  return backing->buffers.at(index / store::buffers_per_rank).at(index % store::buffers_per_rank);
}

std::byte* bytes_in(const Descriptor& file) { return reinterpret_cast<std::byte*>(&image_in(file)); }

}  // namespace

void simulation::back_files_with(Memory& memory, int ranks) {
  backing = &memory;
  backed_ranks = ranks;
  buffers_handed_out = 0;
}

store::BufferFiles simulation::buffer_files(int rank) {
  store::BufferFiles files;
  int index = rank * store::buffers_per_rank;
  for (Descriptor& file : files) file = buffer_file(index++);
  return files;
}

Descriptor create_memory_file(const char* name, std::size_t) {
  return std::string_view(name) == "encore-catalog" ? Descriptor() : buffer_file(buffers_handed_out++);
}

// Only the catalog is mapped this way.
SharedMemory::SharedMemory(Descriptor file)
    : file_(std::move(file)),
      data_(reinterpret_cast<std::byte*>(&backing->catalog)),
      size_(offsetof(simulation::Memory::CatalogFile, shelves) + backed_ranks * sizeof(store::Shelf)) {}
SharedMemory::SharedMemory(SharedMemory&& other) noexcept
    : file_(std::move(other.file_)), data_(other.data_), size_(other.size_) {}
SharedMemory::~SharedMemory() { data_ = nullptr; }

store::Buffer::~Buffer() { data_ = nullptr; }
std::span<const std::byte> store::Buffer::contents(std::uint64_t bytes) { return {bytes_in(file_), bytes}; }
std::span<std::byte> store::Buffer::room(std::uint64_t bytes, int) { return {bytes_in(file_), bytes}; }

std::size_t read_at(const Descriptor& file, std::uint64_t, std::span<std::byte> to, std::string_view) {
  const simulation::Word word(image_in(file).load());
  invariant(to.size() == sizeof word, "an image is read whole");
  std::memcpy(to.data(), &word, sizeof word);
  return sizeof word;
}

std::uint64_t store::fit_memory_file(const Descriptor&, std::uint64_t, int) {
  fail(ErrorClass::intern, "no simulated job resumes");
}

void write_at(const Descriptor&, std::uint64_t, std::span<const std::byte>, std::string_view) {
  fail(ErrorClass::intern, "no simulated job resumes");
}

void abort_on_broken_invariant(const char* what, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: it does not hold that %s\n", file, line, what);
  std::abort();
}

}  // namespace encore
