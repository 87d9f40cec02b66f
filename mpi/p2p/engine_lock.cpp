#include "mpi/p2p/engine_lock.hpp"

namespace encore::mpi {
namespace {

thread_local int depth = 0;

}  // namespace

[[gnu::noinline]] void EngineLock::acquire() {
  if (depth++ == 0) mutex_.lock();
}

[[gnu::noinline]] void EngineLock::release() {
  if (--depth == 0) mutex_.unlock();
}

}  // namespace encore::mpi
