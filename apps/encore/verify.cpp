#include "apps/encore/commands.hpp"
#include "runtime/store/disk/damage.hpp"
#include "support/printable.hpp"

namespace encore::tool {
namespace {

/// A line for each file that fails.
std::vector<std::string> check(const Archive& archive, Epoch epoch) {
  std::vector<std::string> findings;
  const auto noting_failure = [&findings](auto step) {
    try {
      step();
    } catch (const store::disk::Damage& damage) {
      findings.push_back(text("is damaged: ", damage.what()));
    } catch (const Error& error) {
      findings.push_back(text("cannot be checked: ", error.what()));
    }
  };
  noting_failure([&] {
    const StoredEpoch stored = archive.open(epoch);
    for (int rank = 0; rank < stored.facts().ranks; ++rank) {
      noting_failure([&] { stored.read(rank, [](std::span<const std::byte> /*piece*/) {}); });
    }
  });
  return findings;
}

}  // namespace

int verify(const Archive& archive, const std::vector<Epoch>& epochs) {
  int status = 0;
  bool has_checked_any = false;
  for (const Epoch epoch : epochs) {
    const std::vector<std::string> findings = check(archive, epoch);
    if (!findings.empty() && !archive.still_has(epoch)) continue;
    has_checked_any = true;
    if (findings.empty()) print_line("epoch ", epoch, " is intact");
    for (const std::string& finding : findings) {
      print_line("epoch ", epoch, ' ', printable(finding));
      status = 1;
    }
  }
  if (has_checked_any) return status;
  fail(ErrorClass::other, archive.path(),
       epochs.empty() ? " holds no checkpoint" : " is in use by a job that replaced its epochs before they were read");
}

}  // namespace encore::tool
