// encore::resilient_loop. Its bodies check no return code.
#include <encore/stages.hpp>
#include <stdexcept>

#include "scenario.h"

namespace {

// Communicates in its destructor, as the objects of real programs do.
struct Guard {
  Guard() { ++alive; }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    if (std::uncaught_exceptions() > 0) RELOADS(MPI_Barrier(MPI_COMM_WORLD));
    --alive;
  }
  static inline int alive = 0;
};

void meet_a_fault() {
  const Guard guard;
  try {
    fault(2);
    MPI_Barrier(MPI_COMM_WORLD);
  } catch (const std::exception&) {
    CHECK(!"a fault is no std::exception");
  }
  CHECK(!"the fault was not thrown");
}

void faults_unwind() {
  encore::resilient_loop([](int at_epoch) {
    enter(at_epoch);
    CHECK_EQUAL(Guard::alive, 0);
    advance_to(restarts + 2);
    if (restarts < 2) meet_a_fault();
    finish();
  });
  note("returned");
}

void other_exceptions_pass() {
  try {
    encore::resilient_loop([](int at_epoch) {
      enter(at_epoch);
      advance_to(2);
      throw std::runtime_error("the program's own");
    });
  } catch (const std::runtime_error& error) {
    note("caught %s", error.what());
  }
  // Outside the loop a fault is a return code again.
  if (restarts == 0) {
    fault(2);
    RELOADS(MPI_Barrier(MPI_COMM_WORLD));
    OK(MPIX_Checkpoint_read());
    enter(epoch);
  }
  OK(finish());
}

__attribute__((constructor)) void add_scenarios() {
  Scenario scenario{};
  scenario.name = "other_exceptions_pass";
  scenario.loop = other_exceptions_pass;
  add_scenario(scenario);
  scenario.name = "faults_unwind";
  scenario.loop = faults_unwind;
  scenario.fatal = true;
  add_scenario(scenario);
}

}  // namespace
