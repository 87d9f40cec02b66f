// Every ENCORE_* environment variable, in the one table that the manual is checked against.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace encore {

struct Setting {
  const char* name;
  const char* meaning;
};

namespace settings {

inline constexpr Setting wait{"ENCORE_WAIT",
                              "How a rank waits: `auto` (default; `spin` with a core of its own, else `yield`), "
                              "`spin`, `yield` or `sleep`. Every mode sleeps in the end."};
inline constexpr Setting transport{"ENCORE_TRANSPORT",
                                   "`auto` (default): shared memory within a node and libfabric between nodes. "
                                   "`ofi`: libfabric between any two ranks."};
inline constexpr Setting provider{"ENCORE_PROVIDER",
                                  "libfabric's provider, such as `verbs` or `efa`. The default is the first that "
                                  "`FI_PROVIDER` names, or else TCP."};
inline constexpr Setting libfabric{"ENCORE_LIBFABRIC", "The file of libfabric to load (default `libfabric.so.1`)."};
inline constexpr Setting rank{"ENCORE_RANK", "Set by `mpirun`: this process's rank."};
inline constexpr Setting size{"ENCORE_SIZE", "Set by `mpirun`: the number of ranks."};
inline constexpr Setting agent{"ENCORE_AGENT", "Set by `mpirun`: how this process reaches its agent."};
inline constexpr Setting c_compiler{"ENCORE_CC", "The compiler that `mpicc` runs."};
inline constexpr Setting cxx_compiler{"ENCORE_CXX", "The compiler that `mpicxx` runs."};

inline constexpr std::array all{wait, transport, provider, libfabric, rank, size, agent, c_compiler, cxx_compiler};

}  // namespace settings

/// The variable's value, or nothing if it is unset or empty.
std::optional<std::string_view> read_setting(const Setting& setting);

}  // namespace encore
