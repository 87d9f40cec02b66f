#include "transport/control/channel.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "support/error.hpp"
#include "support/memory.hpp"

namespace encore::control {
namespace {

template <typename Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

struct Connection : testing::Test {
  /// Sends bytes past Channel::send, and returns what the receiver says to them.
  std::string reaction_to(const std::string& bytes) {
    EXPECT_EQ(::send(client->descriptor(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
    return error_of([this] { server.receive(); });
  }

  static std::string header(std::uint16_t version) {
    return std::string("ENCR") + static_cast<char>(version) + std::string(3, '\0');
  }

  Listener listener;
  std::optional<Channel> client = Channel::connect(listener.address());
  Channel server = listener.accept().value();
};

TEST_F(Connection, FramesKeepTheirBoundsAndOrder) {
  const std::string largest(max_payload_bytes, 'x');
  ASSERT_TRUE(client->send(1, "") && client->send(2, largest) && client->send(3, {"a\0b", 3}));
  EXPECT_EQ(server.receive().value().type, 1);
  EXPECT_EQ(server.receive().value().payload, largest);
  EXPECT_EQ(server.receive().value().payload, std::string("a\0b", 3));
  EXPECT_FALSE(server.receive());
  EXPECT_FALSE(server.is_closed());
}

TEST_F(Connection, DescriptorsTravelWithTheirFrame) {
  ASSERT_TRUE(server.send(0, "", {create_memory_file("a", 10).get(), create_memory_file("b", 20).get()}));
  const Frame frame = client->receive().value();
  ASSERT_EQ(frame.files.size(), 2U);
  struct stat facts {};
  ASSERT_EQ(::fstat(frame.files[1].get(), &facts), 0);
  EXPECT_EQ(facts.st_size, 20);
}

TEST_F(Connection, LastWordsOutliveASenderThatLeftSomethingUnread) {
  ASSERT_TRUE(server.send(0, "unread") && client->send(0, "last words"));
  client.reset();
  EXPECT_EQ(server.receive().value().payload, "last words");
  EXPECT_FALSE(server.receive());
  EXPECT_TRUE(server.is_closed());
  EXPECT_FALSE(server.send(0, "too late"));
}

TEST_F(Connection, TheKernelNamesThePeer) { EXPECT_EQ(server.peer_pid(), ::getpid()); }

TEST_F(Connection, AnOversizedFrameIsRefusedByBothSides) {
  const std::string payload(max_payload_bytes + 1, 'x');
  EXPECT_NE(error_of([&] { return client->send(0, payload); }).find("at most 4096 bytes"), std::string::npos);
  EXPECT_EQ(reaction_to(header(wire_version) + payload), "a control message is over 4096 bytes");
}

TEST_F(Connection, AnotherVersionIsNamedAsTheCause) {
  EXPECT_NE(reaction_to(header(wire_version + 1)).find("different versions of Encore"), std::string::npos);
}

TEST_F(Connection, OtherTrafficIsNoFrame) {
  EXPECT_EQ(reaction_to("GET / HTTP/1.0"), "the peer is not part of Encore");
  EXPECT_EQ(reaction_to("EN"), "the peer is not part of Encore");
}

TEST(Listener, ItsAddressGoesWithIt) {
  const std::string address = Listener().address();
  EXPECT_NE(error_of([&] { Channel::connect(address); }).find("Connection refused"), std::string::npos);
}

TEST(Listener, DifferentUsersRefuseEachOther) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can become a second user";
  Listener listener;
  const pid_t child = ::fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    if (::setuid(65534) != 0) ::_exit(2);
    ::_exit(error_of([&] { Channel::connect(listener.address()); }).find("belongs to user 0") == std::string::npos);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_FALSE(listener.accept());
}

}  // namespace
}  // namespace encore::control
