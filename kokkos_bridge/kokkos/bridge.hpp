// The process's one bridge. It owns the current pass, and ends it when the library releases the control region.
#pragma once

#include <cstdlib>
#include <memory>
#include <string>

#include "pass.hpp"
#include "ping_pong.hpp"

namespace encore::kokkos::detail {

class Bridge {
 public:
  /// Never destroyed, since MPI_Finalize may come from a static object's destructor.
  [[gnu::visibility("default")]] static Bridge& instance() {
    static auto* const bridge = new Bridge;
    return *bridge;
  }

  static constexpr const char* recovered_inside = "MPIX_Checkpoint_read was called inside the region";

  Announcements announced;
  PingPongCheck ping_pong;
  const Region* running = nullptr;
  const char* misuse = nullptr;  // found where nothing may be thrown

  bool has_pass() const { return has_pass_; }

  Pass& pass() {
    if (!has_pass_) begin_pass();
    return *pass_;
  }

  /// Null if no region has run and none was saved. Then the program's own checkpoints need know nothing of us.
  Pass* pass_if_any() {
    if (!has_pass_) {
      std::optional<Control> control = read_control();
      if (!control) return nullptr;
      begin_pass(std::move(control));
    }
    return pass_.get();
  }

  [[noreturn]] void refuse(std::string_view label) {
    const std::string why = running == nullptr ? std::exchange(misuse, nullptr)
                                               : "it is inside region " + in_quotes(running->label) +
                                                     ", which a re-entry skips. Regions cannot nest";
    throw Error("encore::kokkos::checkpoint(" + in_quotes(label) + "): " + why);
  }

 private:
  [[gnu::cold, gnu::noinline]] Bridge() {
    std::atexit([] {
      if (instance().pass_) instance().pass_->end_process();
    });
  }

  static std::optional<Control> read_control() {
    int epoch = 0;
    check(MPIX_Get_fault_epoch(&epoch));  // ends the prologue, whose protections a recovery would not release
    if (Kokkos::is_initialized()) allocations().watch();
    const auto text = epoch > 0 ? find_saved(control_name) : std::nullopt;
    if (!text) return std::nullopt;
    return ControlReader::read(*text);
  }

  [[gnu::cold, gnu::noinline]] void begin_pass() { begin_pass(read_control()); }

  void begin_pass(std::optional<Control> control) {
    static constexpr MPIX_Region_functions functions = {
        [](void* state, MPI_Count* bytes) -> const char* {
          const std::string* record = static_cast<Bridge*>(state)->pass_->record();
          if (record == nullptr) {
            return "a checkpoint from outside encore::kokkos::checkpoint would lack the views of its regions. Once a "
                   "region has run, commit only through regions";
          }
          *bytes = record->size();
          return nullptr;
        },
        [](void* state, void* to, MPI_Count bytes) -> const char* {
          std::memcpy(to, static_cast<Bridge*>(state)->pass_->record()->data(), bytes);
          return nullptr;
        },
        &Protections::never_loaded, [](void* state) { static_cast<Bridge*>(state)->end_pass(); }};
    if (running != nullptr) running->fail(recovered_inside);
    pass_ = std::make_unique<Pass>(std::move(control), inherited_);
    check(MPIX_Protect_with(control_name, &functions, this));
    has_pass_ = true;
  }

  void end_pass() {
    has_pass_ = false;
    announced = {};
    inherited_ = allocations().newest();
  }

  Serial inherited_ = 0;
  std::unique_ptr<Pass> pass_;  // outlives its end, for end_process()
  bool has_pass_ = false;
};

[[gnu::always_inline]] inline Bridge& bridge() {
  static Bridge& instance = Bridge::instance();
  return instance;
}

}  // namespace encore::kokkos::detail
