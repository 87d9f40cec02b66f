#include "support/memory.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include "support/error.hpp"

namespace encore {

Descriptor create_memory_file(const char* name, std::size_t bytes) {
  Descriptor file(::memfd_create(name, MFD_CLOEXEC));
  if (!file || ::ftruncate(file.get(), static_cast<off_t>(bytes)) != 0) {
    fail_system(text("cannot create ", bytes, " bytes of shared memory"));
  }
  return file;
}

SharedMemory::SharedMemory(Descriptor file) : file_(std::move(file)) {
  struct stat facts {};
  if (::fstat(file_.get(), &facts) != 0) fail_system("cannot measure shared memory");
  size_ = static_cast<std::size_t>(facts.st_size);
  void* address = ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file_.get(), 0);
  if (address == MAP_FAILED) fail_system(text("cannot map ", size_, " bytes of shared memory"));
  // A core dump would read, and so allocate, every page that no process has touched.
  ::madvise(address, size_, MADV_DONTDUMP);
  data_ = static_cast<std::byte*>(address);
}

SharedMemory::SharedMemory(SharedMemory&& other) noexcept
    : file_(std::move(other.file_)), data_(std::exchange(other.data_, nullptr)), size_(other.size_) {}

SharedMemory::~SharedMemory() {
  if (data_ != nullptr) ::munmap(data_, size_);
}

}  // namespace encore
