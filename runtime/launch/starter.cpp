#include "runtime/launch/starter.hpp"

#include "runtime/launch/host_names.hpp"
#include "runtime/launch/shell_words.hpp"
#include "runtime/launch/slurm.hpp"
#include "support/error.hpp"

namespace encore::launch {
namespace {

/// The user's script, or the step that this process runs in, may have set these for tasks of another shape. srun would
/// obey them, and has no option to undo most.
constexpr const char* misleading_variables =
    "SLURM_CPU_BIND SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_EXACT SLURM_EXCLUSIVE SLURM_HINT "
    "SLURM_DISTRIBUTION SLURM_DIST_PLANESIZE SLURM_HOSTFILE SLURM_NTASKS_PER_NODE SLURM_NTASKS_PER_SOCKET "
    "SLURM_NTASKS_PER_CORE SLURM_NTASKS_PER_GPU SLURM_GPUS SLURM_GPUS_PER_TASK SLURM_GPU_BIND SLURM_MEM_BIND "
    "SLURM_LABELIO SLURM_UNBUFFEREDIO SLURM_STDINMODE SLURM_STDOUTMODE SLURM_STDERRMODE";

std::vector<std::string> srun_words(const std::string& host, const std::vector<std::string>& program) {
  std::vector<std::string> words{"env"};
  for (const std::string& name : split_words(misleading_variables)) words.insert(words.end(), {"-u", name});
  std::string line = "exec";  // srun would take a lone ':' among the words for the start of another program
  for (const std::string& word : program) line += ' ' + quoted_for_any_shell(word);
  words.insert(words.end(), {"srun", "--nodelist=" + host, "--nodes=1", "--ntasks=1", "--overlap", "--whole", "--mem=0",
                             "--cpu-bind=none", "--mpi=none", "--no-kill", "--kill-on-bad-exit=0", "--export=ALL",
                             "--quiet", "--job-name=encore", "/bin/sh", "-c", line});
  return words;
}

}  // namespace

bool runs_remote_shell(const Starter& starter) {
  if (starter.kind != Starter::Kind::given) return starter.kind == Starter::Kind::ssh;
  const std::string& path = starter.words.front();
  const std::string name = path.substr(path.rfind('/') + 1);
  return name == "ssh" || name == "rsh";
}

std::vector<std::string> words_to_start(const Starter& starter, const std::string& host,
                                        const std::vector<std::string>& program) {
  if (host.empty() || host.front() == '-') fail(ErrorClass::arg, "'", host, "' is not a host name");
  if (starter.kind == Starter::Kind::srun) return srun_words(host, program);
  std::vector<std::string> words = starter.words;
  if (starter.kind == Starter::Kind::ssh) words = {"ssh", "-T", "-x", "-o", "BatchMode=yes"};
  words.push_back(host);
  for (const std::string& word : program)
    words.push_back(runs_remote_shell(starter) ? quoted_for_any_shell(word) : word);
  return words;
}

bool starts_directly(const Starter& starter, const std::string& host) {
  // salloc's shell may be on a node of the allocation, yet it is outside the job's share of that node.
  if (starter.kind == Starter::Kind::srun) return host == slurm_node();
  return starter.kind == Starter::Kind::ssh && names_this_machine(host);
}

}  // namespace encore::launch
