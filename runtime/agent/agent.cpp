#include "runtime/agent/agent.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "runtime/agent/descriptors.hpp"
#include "support/duration.hpp"
#include "support/error.hpp"
#include "support/settings.hpp"

namespace encore::agent {
namespace {

bool has_child_in_group(pid_t group) {
  siginfo_t info{};
  return ::waitid(P_PGID, group, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

runtime::NodeSize alone(int ranks) { return {ranks, 1, ranks, ranks}; }

transport::Network loopback() {
  transport::Network network;
  if (::getentropy(network.key.data(), network.key.size()) != 0) fail_system("cannot get random bytes");
  return network;
}

}  // namespace

Agent::Agent(EventLoop& loop, Console& console, Supervisor& supervisor, NodePlan plan)
    : loop_(loop),
      console_(console),
      supervisor_(supervisor),
      plan_(std::move(plan)),
      open_files_(reserve_descriptors(static_cast<int>(plan_.sections.size()), plan_.holds_output)),
      placement_(place_ranks(static_cast<int>(plan_.sections.size()), plan_.bind_to, inherited_cpus())),
      memory_(alone(static_cast<int>(plan_.sections.size())), loopback()),
      checkpoints_(memory_.board(), static_cast<int>(plan_.sections.size())),
      switchboard_(loop, *this, memory_, checkpoints_),
      hang_timer_(loop, [this] { look_for_hangs(); }),
      hints_watch_(loop, hints_.descriptor(), [this] { on_hint(); }),
      slots_(plan_.sections.size()) {
  // A killed wrapper's children become ours, so we can wait for them, and leave no zombie where init reaps none.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (plan_.tripwires) probes_.emplace(runtime::Probes::create(size(), *plan_.tripwires));
  if (plan_.holds_output) holdback_.emplace(loop, console, memory_.board(), size(), switchboard_.secret());
  if (plan_.hang_timeout) hang_timer_.start(hang_watch_.emplace(size(), *plan_.hang_timeout).period());
}

void Agent::spawn(int rank) {
  dismiss(rank);
  Slot& slot = slots_[rank];
  slot = {.process = nullptr, .incarnation = slot.incarnation + 1};
  const auto streams = console_.open(rank, writer(rank), holdback_ ? holdback_->open(rank) : Descriptor());
  const SpawnRequest request{
      .command = plan_.commands[plan_.sections[rank]],
      .extra_environment = {text(settings::rank.name, '=', rank), text(settings::size.name, '=', size()),
                            text(settings::agent.name, '=', to_string(switchboard_.ticket(rank, slot.incarnation)))},
      .streams = {streams[0].get(), streams[1].get(), streams[2].get()},
      .cpus = placement_.cpus[rank],
      .open_files = open_files_};
  slot.process = std::make_unique<RankProcess>(loop_, hints_, request);
}

void Agent::kill(int rank) {
  if (slots_[rank].process) slots_[rank].process->signal(SIGKILL);
}

void Agent::signal_all(int signal) {
  for (const Slot& slot : slots_) {
    if (slot.process) slot.process->signal(signal);
  }
}

void Agent::interrupt_all(int signal) {
  for (const Slot& slot : slots_) {
    if (!slot.process) continue;
    slot.process->interrupt(signal);
    slot.process->signal(SIGCONT);  // a stopped process could not act on it
  }
}

void Agent::release() {
  if (holdback_) holdback_->roll_back();
  publish_cards();
  memory_.release();
}

void Agent::let_output_go() {
  if (holdback_) holdback_->let_go();
}

void Agent::freeze(int rank, Frost frost) {
  slots_[rank].frost = frost;
  strike(rank, SIGSTOP);
}

bool Agent::thaw(int rank) {
  slots_[rank].frost = Frost::unexplained;
  strike(rank, SIGCONT);
  return !slots_[rank].has_hung;
}

void Agent::look_for_hangs() {
  std::vector<std::optional<Stillness>> seen(slots_.size());
  for (int rank = 0; rank < size(); ++rank) {
    if (!is_alive(rank) || slots_[rank].has_hung) continue;
    const auto switches = slots_[rank].process->worker().switches_if_stopped();
    if (switches) seen[rank] = Stillness{*switches, slots_[rank].frost};
  }
  for (const int rank : hang_watch_->look(seen)) {
    console_.say(text("rank ", rank, " has been stopped for ", in_seconds(hang_watch_->timeout()),
                      "; killing it (--hang-timeout)"));
    slots_[rank].has_hung = true;
    strike(rank, SIGKILL);
  }
  hang_timer_.start(hang_watch_->period());
}

void Agent::report() {
  switchboard_.drain();
  const bool is_complete = memory_.board().is_complete();
  for (int rank = 0; rank < size(); ++rank) {
    Slot& slot = slots_[rank];
    const auto ending = slot.process && !slot.has_ended ? slot.process->ending(is_complete) : std::nullopt;
    if (!ending) continue;
    slot.has_ended = true;
    slot.card.clear();
    switchboard_.hang_up(rank);
    if (ending->signal != 0) slot.process->kill_remains();
    console_.catch_up(writer(rank));
    supervisor_.ended(rank, *ending);
  }
  bury();
}

Switchboard::Welcome Agent::seat(const runtime::Ticket& ticket, pid_t pid, Descriptor life_sign) {
  const int rank = ticket.rank;
  if (rank >= size()) fail(ErrorClass::other, "this job has no rank ", rank);
  Slot& slot = slots_[rank];
  if (!slot.process || slot.has_ended || ticket.incarnation != slot.incarnation) {
    fail(ErrorClass::other, "the process that mpirun started as rank ", rank, " has ended or been replaced");
  }
  if (slot.process->is_adopted()) {
    fail(ErrorClass::other, "another process has already called MPI_Init as rank ", rank,
         ", and a rank runs one MPI program");
  }
  if (!slot.process->adopt(pid, std::move(life_sign))) fail(ErrorClass::other, "mpirun cannot see this process");

  Descriptor marks = holdback_ ? holdback_->open_for_marks(rank) : Descriptor();
  const bool joins_recovery = supervisor_.connected(rank);
  const runtime::Seat seat{.rank = rank,
                           .size = size(),
                           .slot = rank,
                           .app_number = plan_.sections[rank],
                           .has_own_core = placement_.has_own_core,
                           .generation = memory_.board().commit().verdict().generation(),
                           .joins_recovery = joins_recovery,
                           .has_probes = probes_.has_value(),
                           .marks_output = static_cast<bool>(marks),
                           .pace = plan_.pace};
  return {seat, probes_ ? probes_->file().get() : -1, std::move(marks)};
}

void Agent::hear(int rank, const protocol::Notice& notice) {
  if (notice.kind == protocol::NoticeKind::resilient) slots_[rank].process->watch_closely();
  if (notice.kind == protocol::NoticeKind::aborting) console_.catch_up(writer(rank));
  if (notice.kind == protocol::NoticeKind::card) {
    slots_[rank].card = notice.text;
    if (memory_.board().released() == memory_.board().commit().verdict().generation()) publish_cards();
    memory_.segment().wake_all();
  }
  supervisor_.notified(rank, notice);
}

void Agent::publish_cards() {
  for (int rank = 0; rank < size(); ++rank) {
    const Slot& slot = slots_[rank];
    const auto serial = static_cast<std::uint32_t>(slot.card.empty() ? 0 : slot.incarnation + 1);
    memory_.directory().set_card(ProcessId{rank}, {serial, slot.card});
  }
}

void Agent::on_hint() {
  hints_.silence();
  for (const Slot& slot : slots_) {
    if (slot.process) slot.process->check_hint();
  }
}

void Agent::dismiss(int rank) {
  kill(rank);
  switchboard_.hang_up(rank);
  console_.close(writer(rank));
  if (slots_[rank].process) dismissed_.push_back(std::move(slots_[rank].process));
}

void Agent::dismiss_all() {
  for (int rank = 0; rank < size(); ++rank) dismiss(rank);
  if (holdback_) holdback_->close_all();
  bury();
}

void Agent::bury() {
  const auto buried = dismissed_.remove_if([this](const auto& process) {
    if (process->is_gone()) groups_.push_back(process->pid());
    return process->is_gone();
  });
  if (buried != 0) reap_orphans();
}

void Agent::reap_orphans() {
  while (true) {
    siginfo_t info{};
    // A zombie that a RankProcess holds hides those behind it, until bury() comes here again.
    if (::waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0 || holds(info.si_pid)) break;
    ::waitpid(info.si_pid, nullptr, 0);
  }
  std::erase_if(groups_, [](pid_t group) { return !has_child_in_group(group); });
}

bool Agent::holds(pid_t pid) const {
  const auto is_holder = [pid](const auto& process) { return process && process->holds(pid); };
  return std::ranges::any_of(slots_, is_holder, &Slot::process) || std::ranges::any_of(dismissed_, is_holder);
}

Output::Writer Agent::writer(int rank) const {
  return Output::Writer{std::int64_t{slots_[rank].incarnation + 1} * size() + rank};
}

}  // namespace encore::agent
