// A run's timeline as SVG, with a lane for each rank. Its size is bounded, however long the run and large the job.
#pragma once

#include <string>

#include "apps/mpirun/suite/record.hpp"

namespace encore::suite {

/// The classes that it uses are styled by the page.
std::string draw_timeline(const Timeline& timeline, int ranks);

}  // namespace encore::suite
