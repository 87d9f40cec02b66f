// What a rank and its agent send each other: a hello, its answer, and from then on only the rank's notices.
// A change here needs a new control::wire_version.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/bootstrap/membership.hpp"
#include "runtime/protocol/notice.hpp"
#include "transport/control/channel.hpp"

namespace encore::runtime {

/// The value of ENCORE_AGENT. It entitles one process to one seat.
struct Ticket {
  std::string address;
  std::string secret;
  int rank = 0;
  int incarnation = 0;  // how many processes the rank had before this one
};

std::string to_string(const Ticket& ticket);
Ticket parse_ticket(std::string_view written);

enum class FrameType : std::uint16_t {
  hello,    // a ticket; files: the life sign, or the tether of a rank that another launcher started
  welcome,  // files: the board, the segment, the directory, the catalog, the rank's three buffers, and if the seat
            // says so the probes and a pipe for output marks
  refusal,  // the reason
  notice,
  // A spare's hello has a ticket of its own, and no file. It is answered by the second of these, or by both.
  stand_by,  // files: the directory
  call_up,   // the ticket of a rank
};

std::string encode(const Seat& seat);
Seat decode_welcome(const control::Frame& frame);

/// A text that does not fit in a frame is cut short.
std::string encode(const protocol::Notice& notice);
protocol::Notice decode_notice(const control::Frame& frame);

}  // namespace encore::runtime
