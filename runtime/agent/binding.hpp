// Divides the processors that the job was given among its ranks.
#pragma once

#include <sched.h>

#include <cstdint>
#include <vector>

namespace encore::agent {

/// The operating system's numbers of hardware threads, in ascending order.
using CpuList = std::vector<int>;

enum class BindTo : std::uint8_t {
  share,  // an even share of the cores
  none,
  hwthread,
  core,
  numa,
  package,
};

struct Placement {
  std::vector<CpuList> cpus;  // by rank; empty for a rank that is not bound
  bool has_own_core = true;
};

/// Ranks that outnumber the cores (for BindTo::hwthread, the hardware threads) are not bound.
Placement place_ranks(int ranks, BindTo bind_to, const CpuList& allowed);

/// Where the calling thread may run.
CpuList inherited_cpus();

/// Binds to `to` each thread of the process that keeps within `from`. An empty list stands for inherited_cpus().
void move_threads(pid_t process, const CpuList& from, const CpuList& to);

/// A CpuList in the kernel's form.
class CpuMask {
 public:
  explicit CpuMask(const CpuList& cpus);
  /// Safe between vfork and exec. If the processors have been taken from the job meanwhile, it stays unbound.
  void bind_caller() const { bind(0); }
  void bind(pid_t thread) const { ::sched_setaffinity(thread, sets_.size() * sizeof(cpu_set_t), sets_.data()); }

 private:
  std::vector<cpu_set_t> sets_;
};

}  // namespace encore::agent
