"""A user's project finds the bridge through find_package(Encore), and gets no other MPI with it."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

import jobs

PROGRAM = """#include <encore/kokkos.hpp>
#include <cstdio>
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  {
    Kokkos::ScopeGuard kokkos(argc, argv);
    encore::resilient_loop([](int) {
      Kokkos::View<int, Kokkos::HostSpace> sum("sum");
      for (int i = encore::kokkos::first_iteration("step"); i < 5; ++i)
        encore::kokkos::checkpoint("step", i, [=] { sum() += i; });
      std::printf("%d\\n", sum());
    });
  }
  return MPI_Finalize();
}
"""
NO_KOKKOS = "-DCMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON"


class Building(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def configure(self, lines, *options):
        head = ["cmake_minimum_required(VERSION 3.25)", "project(user CXX)"]
        (self.folder / "CMakeLists.txt").write_text("\n".join(head + lines))
        prefix = f"-DCMAKE_PREFIX_PATH={jobs.BUILD}"
        return jobs.command("cmake", "-G", "Ninja", "-B", "out", prefix, *options, cwd=self.folder)

    def assert_succeeded(self, done):
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_a_cpp_17_project_builds_survives_a_kill_and_links_no_other_mpi(self):
        (self.folder / "user.cpp").write_text(PROGRAM)
        lines = ["find_package(Encore REQUIRED COMPONENTS kokkos)", "add_executable(user user.cpp)"]
        lines += ["target_link_libraries(user Encore::kokkos)", "target_link_options(user PRIVATE -Wl,--no-as-needed)"]
        self.assert_succeeded(self.configure(lines, "-DCMAKE_CXX_STANDARD=17"))
        commands = self.assert_succeeded(jobs.command("cmake", "--build", self.folder / "out", "--verbose"))
        self.assertNotRegex(commands.replace(str(jobs.BUILD), ""), "mpich|openmpi|mpicxx")

        user = self.folder / "out" / "user"
        libraries = re.findall(r"=> (.*/lib\w*(?:mpi|open-|pmi)[^/]*) \(", jobs.command("ldd", user).stdout)
        self.assertEqual([Path(path).parent.resolve() for path in libraries], [(jobs.BUILD / "lib").resolve()])
        job = jobs.mpirun("--inject", "kill:rank=1,epoch=3", "-n", 2, user)
        self.assertEqual((job.status, job.stdout, len(job.report["faults"])), (0, "10\n10\n", 1), job.stderr)

    def test_with_no_kokkos_only_a_project_that_insists_on_it_fails(self):
        lines = ["find_package(Encore REQUIRED)", "if(TARGET Encore::kokkos OR NOT TARGET Encore::mpi)"]
        self.assert_succeeded(self.configure([*lines, "message(FATAL_ERROR)", "endif()"], NO_KOKKOS))
        done = self.configure(["find_package(Encore REQUIRED COMPONENTS kokkos)"], NO_KOKKOS)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("Kokkos_ROOT", done.stderr)


if __name__ == "__main__":
    unittest.main()
