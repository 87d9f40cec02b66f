// What directly started ranks and their sidecars pass around: fields of any bytes, each after its length.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace encore::runtime {

/// mpirun's one argument as a sidecar.
///
/// The head's input is a Census. It announces each node's invitation, or with one node does as an agent.
/// An agent's input is its invitation. It announces a ticket once all its ranks may join.
inline constexpr std::string_view head_sidecar_flag = "--be-sidecar-head";
inline constexpr std::string_view agent_sidecar_flag = "--be-sidecar-agent";

/// A job that another launcher has started.
struct Census {
  std::string program;  // rank 0's file
  std::vector<std::string> arguments;
  std::vector<std::string> hosts;  // by node
  std::vector<int> homes;          // by rank: its node
};

std::string pack_fields(const std::vector<std::string>& fields);
/// Throws if they are cut short, or are not `count`.
std::vector<std::string> unpack_fields(std::string_view bytes, std::optional<std::size_t> count = std::nullopt);

std::string pack_numbers(const std::vector<int>& numbers);
std::vector<int> unpack_numbers(std::string_view bytes);

std::string pack_census(const Census& census);
Census unpack_census(std::string_view bytes);

/// Gives one field to the rank that has started this sidecar.
void announce(const std::string& field);
/// Waits for the next. Nothing if the sidecar has ended.
std::optional<std::string> read_announcement(int pipe);

}  // namespace encore::runtime
