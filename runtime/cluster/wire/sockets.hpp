// TCP sockets that never block, send at once, and are not inherited.
#pragma once

#include <chrono>
#include <string>

#include "runtime/cluster/wire/addresses.hpp"
#include "support/descriptor.hpp"

namespace encore::cluster {

/// On a port of the kernel's choice. With no address, on all of them.
Descriptor listen_on(const std::string& address);
/// Empty if there is no connection to take; errno says why.
Descriptor accept_from(const Descriptor& listener);
/// The connection may still fail later. It fails too if the peer's kernel takes no byte for `patience`, unless that is
/// 0.
Descriptor begin_connecting(const Endpoint& peer, std::chrono::milliseconds patience = {});
Endpoint own_end(const Descriptor& socket);

}  // namespace encore::cluster
