// What all scenarios share: views whose every bit depends on all that happened before, and the kills.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <encore/kokkos.hpp>
#include <map>
#include <string>
#include <vector>

namespace scenarios {

namespace ek = encore::kokkos;
using Number = std::uint64_t;
using Vector = Kokkos::View<Number*, Kokkos::HostSpace>;
using OnHost = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>;

inline constexpr int steps = 7;

inline int rank = 0;
inline std::string folder;
inline std::string variant;
inline std::vector<std::string> kills;  // "RANK:TICK"; each fires once in a job
inline int ticks = 0;                   // of this process
inline Number result = 0;

inline std::map<std::string, void (*)()> by_name;
inline bool add(const char* name, void (*scenario)()) { return by_name.emplace(name, scenario).second; }

inline std::string in_folder(const std::string& file) { return folder + '/' + file; }

inline void note(const std::string& kind, const std::string& text) {
  std::printf("%d %s %s\n", rank, kind.c_str(), text.c_str());
}

inline Number mix(Number a, Number b) {
  const Number product = (a ^ (a >> 29) ^ (b * 31 + 7)) * 0x9e3779b97f4a7c15U;
  return product ^ (product >> 32);
}

/// A place where the process may die. Returns a number that depends on every rank's.
inline Number tick(Number mine) {
  const std::string here = std::to_string(rank) + ':' + std::to_string(++ticks);
  if (std::count(kills.begin(), kills.end(), here) != 0 &&
      open(in_folder(here).c_str(), O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0) {
    std::raise(SIGKILL);
  }
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return mine;
}

inline Vector vector(const std::string& label, int size = 8) {
  Vector view(label, size);
  for (int k = 0; k < size; ++k) view(k) = mix(k + 1, rank);
  return view;
}

/// Overwrites `to`.
inline void derive(const Vector& to, const Vector& from) {
  const Number all = tick(from(0));
  Kokkos::parallel_for(OnHost(0, to.size()), [=](int k) { to(k) = mix(from((k + 1) % from.size()), all + k); });
}

/// Changes the view before and after its tick, so that a fault leaves it half done.
inline void stir(const Vector& view, Number salt = 0) {
  view(0) = mix(view(0), salt);
  const Number all = tick(view(0));
  Kokkos::parallel_for(OnHost(0, view.size()), [=](int k) { view(k) = mix(view(k), all); });
}

inline void report(Number number) { result = mix(result, number); }
inline void report(const Vector& view) {
  Kokkos::fence();
  for (std::size_t k = 0; k < view.size(); ++k) report(view(k));
}

/// Notes the names and sizes of the allocations in the last commit.
inline void note_saved() {
  std::map<std::string, std::size_t> sizes;
  for (const auto& piece : ek::detail::ControlReader::read(ek::detail::saved(ek::detail::control_name)).pieces) {
    if (!piece.name.empty()) sizes[piece.name] = ek::detail::saved(piece.name).size();
  }
  for (const auto& [name, bytes] : sizes) note("saved", name + ' ' + std::to_string(bytes));
}

}  // namespace scenarios
