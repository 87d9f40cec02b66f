#include "runtime/bootstrap/direct/pmi.hpp"

#include <sys/stat.h>

#include <charconv>
#include <map>

#include "support/error.hpp"
#include "support/printable.hpp"
#include "support/settings.hpp"

namespace encore::runtime {
namespace {

constexpr std::string_view word_digits = "0123456789abcdef";
constexpr char word_goes_on = 'm';
constexpr char word_is_last = 'z';

class SoloPmi final : public Pmi {
 public:
  [[nodiscard]] Identity identity() const override { return {}; }
  void fence() override {}

 private:
  void put_word(const std::string& key, const std::string& word) override { words_[key] = word; }
  std::string get_word(int /*rank*/, const std::string& key) override { return words_.at(key); }

  std::map<std::string, std::string> words_;
};

std::optional<std::string_view> launcher_variable(const char* name) { return read_setting({name, ""}); }

/// MPICH's mpiexec comes first: it starts its proxies through srun, whose variables then reach the ranks.
std::string_view detect_interface() {
  if (launcher_variable("PMI_FD")) {
    if (launcher_variable("PMI_SIZE") == "1") return "none";
    return launcher_variable("PMI_JOBID") && !launcher_variable("MPI_LOCALNRANKS") ? "pmi2" : "pmi1";
  }
  if (launcher_variable("PMIX_NAMESPACE")) return "pmix";
  for (const char* name : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string_view size = launcher_variable(name).value_or("1");
    if (size == "1") continue;
    fail(ErrorClass::other, "this is one of ", printable(size), " processes (", name,
         "), and their launcher offers neither PMIx nor PMI_FD; use mpirun, srun --mpi=pmix or srun --mpi=pmi2, or set "
         "ENCORE_PMI=none to make each a job of its own");
  }
  return "none";
}

}  // namespace

void Pmi::put(const std::string& key, std::string_view bytes) {
  constexpr std::size_t bytes_in_a_word = 400;  // the key and the command share the room in some launchers
  int part = 0;
  do {
    const std::string_view piece = bytes.substr(0, bytes_in_a_word);
    bytes.remove_prefix(piece.size());
    std::string word;
    for (const unsigned char byte : piece) word += {word_digits[byte >> 4], word_digits[byte & 15]};
    put_word(text("encore-", key, '-', part++), word + (bytes.empty() ? word_is_last : word_goes_on));
  } while (!bytes.empty());
}

std::string Pmi::get(int rank, const std::string& key) {
  std::string bytes;
  for (int part = 0;; ++part) {
    const std::string word = get_word(rank, text("encore-", key, '-', part));
    if (word.size() % 2 != 1 || word.find_first_not_of(word_digits) != word.size() - 1) {
      fail(ErrorClass::other, "the launcher has garbled the key ", key, " of rank ", rank);
    }
    for (std::size_t index = 0; index + 1 < word.size(); index += 2) {
      bytes += static_cast<char>(word_digits.find(word[index]) << 4 | word_digits.find(word[index + 1]));
    }
    if (word.back() != word_goes_on) return bytes;
  }
}

int launchers_socket() {
  const std::string_view digits = launcher_variable("PMI_FD").value_or("");
  int descriptor = -1;
  std::from_chars(digits.data(), digits.data() + digits.size(), descriptor);
  // A program that a rank has started inherits the number, which may be that of one of its own files.
  struct stat facts {};
  if (::fstat(descriptor, &facts) == 0 && S_ISSOCK(facts.st_mode)) return descriptor;
  fail(ErrorClass::other, "PMI_FD names no open socket; a wrapper must pass that descriptor on, and a program that is ",
       "to run alone needs ENCORE_PMI=none");
}

std::unique_ptr<Pmi> open_pmi() {
  std::string_view interface = read_setting(settings::pmi).value_or("auto");
  if (interface == "auto") interface = detect_interface();
  if (interface == "pmi1") return open_pmi1();
  if (interface == "pmi2") return open_pmi2();
  if (interface == "pmix") return open_pmix();
  if (interface == "none") return std::make_unique<SoloPmi>();
  fail(ErrorClass::arg, "ENCORE_PMI is '", printable(interface), "', which is none of auto, pmix, pmi2, pmi1 and none");
}

}  // namespace encore::runtime
