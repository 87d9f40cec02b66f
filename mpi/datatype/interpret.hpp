// Checks the arguments of a constructor and works out the type map that they describe. Private to this folder.
#pragma once

#include "mpi/datatype/datatype.hpp"

namespace encore::mpi {

/// The constructor's types must not be null. Nothing else is trusted.
Shape interpret(const Constructor& constructor);

}  // namespace encore::mpi
