// Forces, motion and energy. Nothing here knows of MPI or of faults.
#pragma once

#include <Kokkos_Core.hpp>
#include <numeric>

#include "atoms.hpp"
#include "neighbours.hpp"

namespace md {

KOKKOS_INLINE_FUNCTION double potential(double distance_squared) {
  const double sixth = 1 / (distance_squared * distance_squared * distance_squared);
  return 4 * sixth * (sixth - 1);
}

/// Each atom adds up its own force, so every pair is computed twice, and no sum depends on the threads' timing.
inline void compute_forces(const Atoms& atoms, const Neighbours& neighbours) {
  Kokkos::parallel_for(
      "forces", atoms.owned, KOKKOS_LAMBDA(int i) {
        Vector force{};
        for (int slot = 0; slot < neighbours.count(i); ++slot) {
          const Vector apart = atoms.position(i) - atoms.position(neighbours.list(i, slot));
          if (apart.squared() >= cutoff * cutoff) continue;
          const double second = 1 / apart.squared(), sixth = second * second * second;
          force = force + apart * (48 * sixth * (sixth - 0.5) * second);
        }
        atoms.force(i) = force;
      });
}

/// Velocity Verlet is half a kick, a drift, new forces, and half a kick.
inline void half_kick(const Atoms& atoms) {
  Kokkos::parallel_for(
      "kick", atoms.owned,
      KOKKOS_LAMBDA(int i) { atoms.velocity(i) = atoms.velocity(i) + atoms.force(i) * (time_step / 2); });
}

inline void drift(const Atoms& atoms) {
  Kokkos::parallel_for(
      "drift", atoms.owned,
      KOKKOS_LAMBDA(int i) { atoms.position(i) = atoms.position(i) + atoms.velocity(i) * time_step; });
}

/// The owned atoms' kinetic and potential energy. The potential is shifted to zero at the cut-off; otherwise energy
/// would jump whenever a pair crossed it.
inline double energy(const Atoms& atoms, const Neighbours& neighbours) {
  const Kokkos::View<double*> shares("energy", atoms.owned);
  Kokkos::parallel_for(
      "energy", atoms.owned, KOKKOS_LAMBDA(int i) {
        double twice = atoms.velocity(i).squared();
        for (int slot = 0; slot < neighbours.count(i); ++slot) {
          const double squared = (atoms.position(i) - atoms.position(neighbours.list(i, slot))).squared();
          if (squared < cutoff * cutoff) twice += potential(squared) - potential(cutoff * cutoff);
        }
        shares(i) = twice / 2;
      });
  // The order of a parallel_reduce would depend on the number of threads.
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), shares);
  return std::accumulate(host.data(), host.data() + host.size(), 0.0);
}

}  // namespace md
