// The JSON that the suite reads and writes.
#pragma once

#include <string>
#include <string_view>

#include "apps/mpirun/suite/outcome.hpp"
#include "apps/mpirun/suite/record.hpp"

namespace encore::suite {

/// From mpirun's report. The record is empty if that has no trace.
Record parse_record(std::string_view report);

std::string as_json(const Results& results);

}  // namespace encore::suite
