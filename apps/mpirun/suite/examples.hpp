// The bundled programs that the suite runs when it is given none.
#pragma once

#include <vector>

#include "apps/mpirun/suite/settings.hpp"

namespace encore::suite {

/// The settings for each that is built, with a note for each that is not. Throws if none is.
std::vector<Settings> find_examples(const Settings& settings, Words& notes);

}  // namespace encore::suite
