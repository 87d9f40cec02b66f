#include "runtime/store/redundancy/field.hpp"

#include <isa-l/erasure_code.h>

#include <array>

namespace encore::store::redundancy {

void add_multiple(char* sum, std::string_view term, std::uint8_t factor) {
  if (term.empty()) return;
  std::array<unsigned char, 32> table{};
  ::ec_init_tables(1, 1, &factor, table.data());
  auto* target = reinterpret_cast<unsigned char*>(sum);
  ::ec_encode_data_update(static_cast<int>(term.size()), 1, 1, 0, table.data(),
                          reinterpret_cast<unsigned char*>(const_cast<char*>(term.data())), &target);
}

}  // namespace encore::store::redundancy
