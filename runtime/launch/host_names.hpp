// The names of machines. Nothing here asks a name server.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace encore::launch {

/// The names that one name, address or pattern such as n[01-04,7] stands for. An IPv6 address loses its brackets. No
/// result begins with a dash, or holds anything that a shell would read. Throws if `pattern` is none of these.
std::vector<std::string> expand_names(std::string_view pattern);

/// USER@HOST. Throws if `user` cannot be the name of an account.
std::string with_user(std::string_view user, std::string_view host);

/// The same for all spellings of a host, whatever their case or user.
std::string host_key(std::string_view name);

/// localhost, or an address in 127.0.0.0/8, or ::1.
bool is_loopback(const std::string& name);

std::string own_host_name();

/// A loopback name, or this machine's host name with or without its domain.
bool names_this_machine(const std::string& name);

}  // namespace encore::launch
