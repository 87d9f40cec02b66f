#include "apps/mpirun/host_values.hpp"

#include <arpa/inet.h>
#include <net/if.h>

#include "runtime/launch/lines.hpp"
#include "runtime/launch/shell_words.hpp"
#include "support/error.hpp"
#include "support/spelling.hpp"
#include "transport/shm/layout.hpp"

namespace encore::mpirun {
namespace {

constexpr int max_parities = 16;

/// 0 if it is no address.
int bits_of_address(Value word) {
  in6_addr address{};
  if (::inet_pton(AF_INET, word.c_str(), &address) == 1) return 32;
  return ::inet_pton(AF_INET6, word.c_str(), &address) == 1 ? 128 : 0;
}

}  // namespace

int parse_ranks_per_node(const char* option, Value word) { return parse_number(option, word, 1, shm::max_processes); }

void read_mapping(Value word, launch::HostRequest& request) {
  // Open MPI 5 spells --oversubscribe as a modifier, which may also stand alone.
  const std::size_t modifier = word.rfind(':');
  const bool is_modified = modifier != std::string::npos && equal_but_for_case(word.substr(modifier), ":oversubscribe");
  const std::string policy = is_modified ? word.substr(0, modifier) : word;
  if (policy.empty()) return;
  const std::size_t last = policy.rfind(':');
  const bool is_per_node = equal_but_for_case(policy.substr(0, 4), "ppr:") && last > 3;
  if (is_per_node && equal_but_for_case(policy.substr(last), ":node")) {
    request.ranks_per_node = parse_ranks_per_node("--map-by ppr:N:node", policy.substr(4, last - 4));
  } else if (equal_but_for_case(policy, "node")) {
    request.order = launch::MapBy::node;
  } else if (equal_but_for_case(policy, "slot") || equal_but_for_case(policy, "core")) {
    request.order = launch::MapBy::slot;
  } else {
    fail(ErrorClass::arg, "--map-by takes one of slot, core, node, ppr:N:node, not ", launch::cited(word),
         "; within a node, --bind-to places the ranks");
  }
}

std::string parse_interface(Value word) {
  const std::size_t slash = word.find('/');
  const int bits = bits_of_address(word.substr(0, slash));
  const bool is_name = bits == 0 && word.size() < IF_NAMESIZE && word.find_first_of("/, \t\n") == std::string::npos;
  const bool is_subnet = bits != 0 && slash != std::string::npos &&
                         launch::whole_number(word.substr(slash + 1)).value_or(bits + 1) <= bits;
  if (!is_name && !is_subnet) {
    fail(ErrorClass::arg, "--iface takes one interface, such as ib0, or one subnet, such as 10.1.0.0/16, not ",
         launch::cited(word));
  }
  return word;
}

launch::Starter parse_launch_agent(Value word) try {
  std::vector<std::string> words = launch::split_words(word);
  if (words.empty() || words.front().empty()) fail(ErrorClass::arg, launch::cited(word), " names no command");
  return {launch::Starter::Kind::given, std::move(words)};
} catch (const Error& error) {
  fail(ErrorClass::arg, "--launch-agent: ", error.what());
}

store::Redundancy parse_redundancy(Value word) {
  using Kind = store::Redundancy::Kind;
  if (word == "partner") return {Kind::partner};
  if (word == "none") return {Kind::none};
  if (!word.starts_with("rs:")) {
    fail(ErrorClass::arg, "--redundancy takes one of partner, rs:K, none, not ", launch::cited(word));
  }
  return {Kind::reed_solomon, parse_number("--redundancy rs:K", word.substr(3), 1, max_parities)};
}

}  // namespace encore::mpirun
