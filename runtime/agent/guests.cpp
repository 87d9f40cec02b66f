#include "runtime/agent/guests.hpp"

#include <sys/socket.h>

#include <csignal>

#include "runtime/bootstrap/direct/fields.hpp"
#include "support/error.hpp"

namespace encore::agent {

Guests::Guests(EventLoop& loop, int count, std::string ticket, std::chrono::milliseconds patience)
    : loop_(loop),
      count_(count),
      ticket_(std::move(ticket)),
      patience_(patience),
      deadline_(loop,
                [this] {
                  for (const auto& [rank, guest] : guests_) {
                    if (!guest.tether) end(rank, protocol::unknown_ending);
                  }
                }),
      wake_up_(loop, [] {}) {}

void Guests::obey(const Order& order) {
  if (order.kind == Order::Kind::spawn) expect(order.rank);
  if (order.kind == Order::Kind::kill && guests_.contains(order.rank)) end(order.rank, {.signal = SIGKILL});
  if (order.kind != Order::Kind::see_off) return;
  const auto status = static_cast<unsigned char>(order.value);
  for (const auto& [rank, guest] : guests_) {
    if (guest.tether) ::send(guest.tether.get(), &status, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
  }
}

void Guests::expect(int rank) {
  if (std::ssize(guests_) == count_) throw LaunchError(1, "only a job that mpirun has started can have new processes");
  guests_.try_emplace(rank);
  if (std::ssize(guests_) < count_) return;
  deadline_.start(patience_);
  runtime::announce(ticket_);
}

void Guests::admit(int rank, pid_t pid, Descriptor tether) {
  const auto found = guests_.find(rank);
  if (found == guests_.end() || found->second.has_ended) fail(ErrorClass::other, "the job has ended");
  Guest& guest = found->second;
  if (guest.tether) fail(ErrorClass::other, "another process has already called MPI_Init as rank ", rank);
  guest.process = ProcessHandle::open(pid);
  if (!guest.process) fail(ErrorClass::other, "mpirun cannot see this process");
  guest.tether = std::move(tether);
  guest.tether_watch.emplace(loop_, guest.tether.get(), [this, rank] { on_departure(rank); });
  guest.process_watch.emplace(loop_, guest.process->descriptor(), [this, rank] { on_departure(rank); });
}

std::optional<Guests::Departure> Guests::take_departure() {
  if (departures_.empty()) return std::nullopt;
  const Departure first = departures_.front();
  departures_.pop_front();
  return first;
}

void Guests::on_departure(int rank) {
  char goodbye = 0;
  const bool has_left = ::recv(guests_.at(rank).tether.get(), &goodbye, 1, MSG_DONTWAIT) == 1;
  end(rank, has_left ? Ending{} : protocol::unknown_ending);
}

void Guests::end(int rank, Ending ending) {
  Guest& guest = guests_.at(rank);
  if (std::exchange(guest.has_ended, true)) return;
  departures_.push_back({rank, ending});
  wake_up_.start({});
  guest.tether_watch.reset();
  guest.process_watch.reset();
}

}  // namespace encore::agent
