// The results, for a terminal, for a CI system and for a browser.
#pragma once

#include <string>

#include "apps/mpirun/suite/outcome.hpp"

namespace encore::suite {

std::string as_table(const Assessment& assessment);
std::string as_closing_lines(const Results& results);
std::string as_junit(const Results& results);
std::string as_page(const Results& results);

}  // namespace encore::suite
