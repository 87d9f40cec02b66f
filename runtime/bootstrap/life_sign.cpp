#include "runtime/bootstrap/life_sign.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <cstddef>

#include "support/error.hpp"
#include "support/memory.hpp"

namespace encore::runtime {

#ifdef __GLIBC__
static_assert(offsetof(pthread_mutex_t, __data.__lock) == 0, "the agent waits on the mutex's first word");
#endif

Descriptor hold_life_sign() {
  Descriptor file = create_memory_file("encore-life-sign", sizeof(pthread_mutex_t));
  // Never unmapped: the thread's list of robust mutexes points here for as long as the thread lives.
  void* page = ::mmap(nullptr, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (page == MAP_FAILED) fail_system("cannot map shared memory");

  pthread_mutexattr_t attributes;
  ::pthread_mutexattr_init(&attributes);
  ::pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  ::pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  // Some emulators have no robust futexes. The hint then never comes, and the agent waits for the exit status.
  auto* mutex = static_cast<pthread_mutex_t*>(page);
  if (::pthread_mutex_init(mutex, &attributes) == 0) ::pthread_mutex_lock(mutex);
  ::pthread_mutexattr_destroy(&attributes);
  return file;
}

}  // namespace encore::runtime
