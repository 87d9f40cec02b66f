// PMI-1, spoken directly: MPICH ships no client library of its own, and its mpiexec does not give Slurm's all that this
// asks for. Each request and each answer is a line of NAME=VALUE words.
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "runtime/bootstrap/direct/pmi.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/printable.hpp"
#include "support/settings.hpp"

namespace encore::runtime {
namespace {

std::optional<std::string_view> field_of(std::string_view line, std::string_view name) {
  const std::size_t found = line.find(text(' ', name, '='));
  if (found == std::string_view::npos) return std::nullopt;
  line.remove_prefix(found + name.size() + 2);
  return line.substr(0, line.find(' '));
}

int number_in(std::optional<std::string_view> word, const char* name) {
  int value = 0;
  const std::string_view digits = word.value_or("");
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc()) return value;
  fail(ErrorClass::other, "the launcher gives no number for ", name);
}

class Pmi1 final : public Pmi {
 public:
  Pmi1() {
    ask("init pmi_version=1 pmi_subversion=1", "response_to_init");
    identity_.rank = number_in(read_setting({"PMI_RANK", ""}), "PMI_RANK");
    identity_.size = number_in(read_setting({"PMI_SIZE", ""}), "PMI_SIZE");
    identity_.app_number = std::max(number_in(field_of(ask("get_appnum", "appnum"), "appnum"), "appnum"), 0);
    space_ = field_of(ask("get_my_kvsname", "my_kvsname"), "kvsname").value_or("");
  }

  ~Pmi1() override {
    try {
      ask("finalize", "finalize_ack");
    } catch (const Error&) {
      // The launcher has gone, so there is nobody to tell.
    }
  }

  [[nodiscard]] Identity identity() const override { return identity_; }
  void fence() override { ask("barrier_in", "barrier_out"); }

 private:
  // All ranks share one space of keys.

  void put_word(const std::string& key, const std::string& word) override {
    ask(text("put kvsname=", space_, " key=", key, '-', identity_.rank, " value=", word), "put_result");
  }

  std::string get_word(int rank, const std::string& key) override {
    const std::string answer = ask(text("get kvsname=", space_, " key=", key, '-', rank), "get_result");
    return std::string(field_of(answer, "value").value_or(""));
  }

  std::string ask(const std::string& request, std::string_view expected) {
    send_line(text("cmd=", request, '\n'));
    std::string answer = ' ' + receive_line();
    if (field_of(answer, "cmd") == expected && field_of(answer, "rc").value_or("0") == "0") return answer;
    fail(ErrorClass::other, "the launcher answers PMI's '", request.substr(0, request.find(' ')), "' with",
         printable(answer));
  }

  void send_line(std::string_view line) const {
    while (!line.empty()) {
      const ssize_t sent = ::send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) fail_system("cannot write to the launcher");
      line.remove_prefix(std::max<ssize_t>(sent, 0));
    }
  }

  /// The launcher says nothing unasked, so no read goes past the line's end.
  [[nodiscard]] std::string receive_line() const {
    std::string line(std::size_t{4} * word_room, '\0');
    std::size_t length = 0;
    while (length == 0 || line[length - 1] != '\n') {
      if (length == line.size()) fail(ErrorClass::other, "the launcher's answer is longer than ", length, " bytes");
      const ssize_t got = ::recv(socket_.get(), &line[length], line.size() - length, 0);
      if (got == 0) fail(ErrorClass::other, "the launcher has closed the connection");
      if (got < 0 && errno != EINTR) fail_system("cannot read from the launcher");
      length += std::max<ssize_t>(got, 0);
    }
    line.resize(length - 1);
    return line;
  }

  Descriptor socket_{launchers_socket()};
  Identity identity_;
  std::string space_;
};

}  // namespace

std::unique_ptr<Pmi> open_pmi1() { return std::make_unique<Pmi1>(); }

}  // namespace encore::runtime
