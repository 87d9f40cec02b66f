#include "runtime/bootstrap/standby.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "runtime/bootstrap/wire.hpp"
#include "support/error.hpp"
#include "support/settings.hpp"

namespace encore::runtime {
namespace {

/// Returns the rank's ticket.
std::string await_call_up(std::string_view ticket, const std::function<void(const transport::Directory&)>& prepare) {
  auto agent = control::Channel::connect(parse_ticket(ticket).address);
  std::optional<control::Frame> answer;
  if (agent.send(number(FrameType::hello), ticket)) answer = agent.receive();
  if (answer && answer->type == number(FrameType::stand_by) && answer->files.size() == 1) {
    try {
      prepare(transport::Directory(std::move(answer->files[0])));
    } catch (const Error&) {
      // It is tried again once there is a rank, whose error is then seen.
    }
    answer = agent.receive();
  }
  // It is not needed. Nothing more of the program may run, such as handlers that write its results.
  if (!answer) ::_exit(128 + SIGKILL);
  if (answer->type != number(FrameType::call_up)) fail(ErrorClass::other, answer->payload);
  return answer->payload;
}

}  // namespace

void stand_by(const std::function<void(const transport::Directory&)>& prepare) try {
  const auto own_ticket = read_setting(settings::agent);
  if (!own_ticket || !read_setting(settings::spare)) return;
  const std::string ticket = await_call_up(*own_ticket, prepare);
  if (::setenv(settings::rank.name, text(parse_ticket(ticket).rank).c_str(), 1) != 0 ||
      ::setenv(settings::agent.name, ticket.c_str(), 1) != 0 || ::unsetenv(settings::spare.name) != 0) {
    fail_system("cannot change the environment");
  }
} catch (const Error& error) {
  fail(error.error_class(), "cannot join the job as a spare: ", error.what());
}

}  // namespace encore::runtime
