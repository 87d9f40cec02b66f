// The interface by which another launcher, such as srun, lets its processes find each other.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace encore::runtime {

/// Destroying it ends this process's dealings with the launcher.
class Pmi {
 public:
  struct Identity {
    int rank = 0;
    int size = 1;
    int app_number = 0;
  };

  Pmi() = default;
  Pmi(const Pmi&) = delete;
  Pmi& operator=(const Pmi&) = delete;
  virtual ~Pmi() = default;

  [[nodiscard]] virtual Identity identity() const = 0;
  /// Any bytes, under a key of at most 32 letters, digits and hyphens that this rank has not used.
  void put(const std::string& key, std::string_view bytes);
  /// Waits for all ranks. What they have put can then be got.
  virtual void fence() = 0;
  std::string get(int rank, const std::string& key);

 protected:
  /// A word is shorter than this, and holds nothing that a launcher might take for syntax.
  static constexpr int word_room = 1024;

  virtual void put_word(const std::string& key, const std::string& word) = 0;
  virtual std::string get_word(int rank, const std::string& key) = 0;
};

/// That of the launcher that the environment names, or else one for a job of this process alone. Throws if the process
/// is one of several that it has no way to find.
std::unique_ptr<Pmi> open_pmi();

/// The descriptor in PMI_FD. Throws if that is no socket.
int launchers_socket();

std::unique_ptr<Pmi> open_pmi1();
std::unique_ptr<Pmi> open_pmi2();
std::unique_ptr<Pmi> open_pmix();

}  // namespace encore::runtime
