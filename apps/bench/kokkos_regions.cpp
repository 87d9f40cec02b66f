// Prints what a region of the Kokkos bridge costs, as lines of "name value unit". Each figure is a median.
// Usage: kokkos_regions BATCH_MS
#include <algorithm>
#include <array>
#include <cstdio>
#include <encore/kokkos.hpp>
#include <string>
#include <vector>

#include "timing.h"

namespace {

using View = Kokkos::View<double**>;
constexpr int many = 100;
double batch_us;

template <typename Views>
Views allocate(Views views) {
  int number = 0;
  for (View& view : views) view = View("field " + std::to_string(number++), 2, 4);
  return views;
}

template <typename Views>
auto body_with(const Views& views) {
  return [views] { asm volatile("" : : "r"(&views) : "memory"); };
}

template <typename Operation>
double median_us(const Operation& operation) {
  const auto batch = [&](long repeats) {
    const double start = now_us();
    for (long i = 0; i < repeats; ++i) operation();
    return now_us() - start;
  };
  long repeats = 1;
  while (std::min(batch(repeats), batch(repeats)) < batch_us) repeats *= 2;
  std::array<double, 9> times{};
  for (double& time : times) time = batch(repeats) / static_cast<double>(repeats);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// From the lambda to its list of allocations, as in a region that commits.
template <typename Views>
double finding_us(const Views& views) {
  const auto body = body_with(views);
  encore::kokkos::detail::Region region("finding", 0);
  const double time_us = median_us([&] {
    region.note_body(body, true);
    region.begin_options();
    region.end_notes();
    region.locate(encore::kokkos::detail::Region::Views::alive);
    region.require_all_views_found();
  });
  if (region.places.size() != views.size()) throw encore::Error("the views were not found");
  return time_us;
}

// The lambda is made once: capturing costs the same with the bridge and without it.
template <char Name, typename Views>
double region_us(const Views& views, long interval) {
  static constexpr char label[] = {'s', 't', 'e', 'p', Name, '\0'};
  const auto body = body_with(views);
  long iteration = encore::kokkos::first_iteration(label);
  return median_us([&] { encore::kokkos::checkpoint(label, ++iteration, body, encore::every(interval)); });
}

template <typename Views>
double capturing_us(const Views& views) {
  return median_us([&] { body_with(views)(); });
}

void print(const char* name, double value, const char* unit) { std::printf("%s %.3f %s\n", name, value, unit); }

void measure() {
  const volatile long never = 1L << 40;
  const auto array = allocate(std::array<View, many>());
  const std::vector<View> vector(array.begin(), array.end());
  print("find_100_views", finding_us(array), "us");
  print("find_100_views_in_vector", finding_us(vector), "us");
  print("commit_100_views", region_us<'A'>(array, 1), "us");
  print("skip_2_views", region_us<'B'>(std::array<View, 2>{array[0], array[1]}, never) * 1e3, "ns");
  print("skip_100_views", region_us<'C'>(array, never) * 1e3, "ns");
  print("skip_100_views_in_vector", region_us<'D'>(vector, never) * 1e3, "ns");
  print("capture_100_views_without_bridge", capturing_us(array) * 1e3, "ns");
}

}  // namespace

int main(int argc, char** argv) {
  batch_us = argc == 2 ? std::atof(argv[1]) * 1e3 : 0;
  if (!(batch_us > 0)) return std::fputs("usage: kokkos_regions BATCH_MS\n", stderr), 2;
  MPI_Init(&argc, &argv);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != 1) return std::fputs("kokkos_regions runs as one rank\n", stderr), MPI_Finalize(), 2;
  Kokkos::initialize(argc, argv);
  measure();
  Kokkos::finalize();
  return MPI_Finalize();
}
