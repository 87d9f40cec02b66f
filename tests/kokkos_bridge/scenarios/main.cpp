// Usage: kokkos_scenarios FOLDER SCENARIO VARIANT [RANK:TICK]...
// Runs a scenario as the body of a resilient loop, and prints lines of "rank kind text".
#include "bindings.hpp"
#include "captures.hpp"
#include "formats.hpp"
#include "habits.hpp"
#include "loops.hpp"
#include "programs.hpp"
#include "shapes.hpp"
#include "stage.hpp"

int main(int argc, char** argv) {
  using namespace scenarios;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  folder = argv[1];
  const auto scenario = by_name.at(argv[2]);
  variant = argv[3];
  kills.assign(argv + 4, argv + argc);
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    if (variant == "watching") ek::watch_allocations();
    encore::resilient_loop([&](int epoch) {
      note("enter", std::to_string(epoch));
      result = 0;
      scenario();
      MPI_Barrier(MPI_COMM_WORLD);
    });
  } catch (const encore::Error& error) {
    note("error", error.what());
    MPI_Abort(MPI_COMM_WORLD, 3);
  }
  note("result", std::to_string(result));
  note("ticks", std::to_string(ticks));
  return MPI_Finalize();
}
