#include "runtime/cluster/wire/messages.hpp"

#include "runtime/cluster/wire/codec.hpp"

namespace encore::cluster {

bool is_event(const Upward& message) {
  return std::holds_alternative<Connected>(message) || std::holds_alternative<Notified>(message) ||
         std::holds_alternative<Ended>(message) || std::holds_alternative<SpawnFailed>(message) ||
         std::holds_alternative<Written>(message);
}

template <typename Message>
std::string encode(const Message& message) {
  codec::Writer writer;
  writer.put(message);
  return std::move(writer).finish();
}

template <typename Message>
Message decode(std::string_view bytes) {
  codec::Reader reader(bytes);
  Message message;
  reader.get(message);
  reader.finish();
  return message;
}

template std::string encode(const Invitation&);
template std::string encode(const Intro&);
template std::string encode(const Ping&);
template std::string encode(const Upward&);
template std::string encode(const Downward&);
template std::string encode(const Sideways&);
template Invitation decode(std::string_view);
template Intro decode(std::string_view);
template Ping decode(std::string_view);
template Upward decode(std::string_view);
template Downward decode(std::string_view);
template Sideways decode(std::string_view);

}  // namespace encore::cluster
