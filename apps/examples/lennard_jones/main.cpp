// A Lennard-Jones crystal melts. Kill any of its ranks at any time, or kill the whole job and resume it: the checksum
// stays the same. Its views are members of classes and grow in mid-step, so they are protected by name.
#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <encore/kokkos.hpp>
#include <string>

#include "../common/cadence.hpp"
#include "../common/checksum.hpp"
#include "../common/command_line.hpp"
#include "simulation.hpp"

namespace md {

constexpr const char* usage = R"(usage: lennard_jones [--cells N] [--steps N] [--interval N] [--due] [--print N]
Melts a crystal in a periodic box, and prints its energy and a checksum of all positions and velocities.
  --cells N     lattice cells of 4 atoms along each edge, from 4 to 256 (default 10)
  --steps N     time steps (default 1000)
  --interval N  steps between checkpoints, or 0 for none (default 25)
  --due         instead, take one when mpirun's --checkpoint-interval, --mtbf or --stop-after asks for it
  --print N     steps between lines of output (default 100)
)";

struct Options {
  int cells, steps, print;
  example::Cadence cadence;
};

Options read_options(int argc, char** argv) {
  example::CommandLine line("lennard_jones", usage, argc, argv);
  Options options{};
  options.cells = line.number("--cells", 10, 4, 256);  // in a smaller box an atom would reach another one twice
  options.steps = line.number("--steps", 1000, 0, 1000000000);
  options.print = line.number("--print", 100, 1, 1000000000);
  options.cadence = example::read_cadence(line, 25);
  line.finish();
  if (const int fewest = fewest_cells(example::ranks()); options.cells < fewest) {
    line.refuse(std::to_string(example::ranks()) + " ranks need --cells " + std::to_string(fewest) + " or more");
  }
  return options;
}

void print_state(const Simulation& simulation, int step) {
  const double mine[] = {simulation.energy(), double(simulation.atoms().owned), double(simulation.tally().migrations),
                         double(simulation.tally().growths)};
  double all[4] = {};
  MPI_Reduce(mine, all, 4, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (example::rank() != 0) return;
  std::printf("md: step %6d  energy per atom %.14f  atoms %.0f  migrations %.0f  growths %.0f\n", step, all[0] / all[1],
              all[1], all[2], all[3]);
}

void print_checksum(const Atoms& atoms) {
  const auto id = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), atoms.id);
  const auto position = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), atoms.position);
  const auto velocity = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), atoms.velocity);
  example::Checksum sum;
  for (int i = 0; i < atoms.owned; ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      sum.add(std::uint64_t(id(i)) * 6 + axis, position(i)[axis]);
      sum.add(std::uint64_t(id(i)) * 6 + 3 + axis, velocity(i)[axis]);
    }
  }
  const std::uint64_t total = sum.total();
  if (example::rank() == 0) std::printf("md: checksum %016" PRIx64 "\n", total);
}

/// Entered again after each fault.
void simulate(const Options& options, int epoch) {
  Simulation simulation(Brick(options.cells, example::rank(), example::ranks()));
  int step = 0;
  simulation.protect();
  encore::protect("step", step);

  if (epoch == 0) {
    simulation.start();
    print_state(simulation, step);
  } else {
    encore::restore();  // gives every view its saved size, too
    if (example::rank() == 0) std::fprintf(stderr, "md: resuming after step %d\n", step);
  }

  while (step < options.steps) {
    simulation.advance(++step);
    if (step % options.print == 0 || step == options.steps) print_state(simulation, step);
    if (options.cadence(step)) encore::checkpoint();
  }
  print_checksum(simulation.atoms());
}

}  // namespace md

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const md::Options options = md::read_options(argc, argv);
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    encore::resilient_loop([&](int epoch) { md::simulate(options, epoch); });
  } catch (const std::exception& error) {
    example::give_up("lennard_jones", error);
  }
  MPI_Finalize();
}
