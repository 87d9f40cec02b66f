#include "transport/ofi/troubles.hpp"

#include <unistd.h>

#include <csignal>

#include "support/log.hpp"
#include "support/text.hpp"

namespace encore::ofi {

void Troubles::weigh(ProcessId peer, Reach reach, Kind refused, Kind unanswered) {
  if (reach == Reach::silent) return report(peer, unanswered, "its host does not answer");
  withdraw(peer, unanswered);
  const auto refusal = troubles_.find({peer, refused});
  if (refusal != troubles_.end() && reach == Reach::connected) refusal->second.age = {};
}

void Troubles::age(Clock::duration time) {
  for (auto& [key, trouble] : troubles_) {
    if ((trouble.age += time) < patience_) continue;
    log_line(text("encore: rank ", self_, " has lost touch with rank ", key.first, " (", trouble.cause,
                  "), and no recovery began within ", patience_.count(), " ms; it kills itself"));
    if (key.second != Kind::gap && key.second != Kind::loss) blame_(key.first);
    static_cast<void>(std::raise(SIGKILL));
  }
}

void Troubles::end_job(const std::string& cause) const {
  log_line(text("encore: rank ", self_, ": ", cause));
  ::_exit(1);
}

}  // namespace encore::ofi
