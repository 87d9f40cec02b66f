// The core's own values for the standard's special ranks and tags. The bindings convert to and from them.
#pragma once

#include <climits>

namespace encore::mpi {

inline constexpr int proc_null = -1;
inline constexpr int root_is_self = -3;  // as the root of an intercommunicator's collective
inline constexpr int any_source = -2;
inline constexpr int any_tag = -1;
inline constexpr int undefined = -32766;
inline constexpr int max_tag = INT_MAX;

enum class Comparison { ident, congruent, similar, unequal };

}  // namespace encore::mpi
