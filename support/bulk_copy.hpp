#pragma once

#include <cstddef>

namespace encore {

/// memcpy for data that is large and not read again soon. Past a few MiB it bypasses the cache.
void bulk_copy(void* to, const void* from, std::size_t bytes);

}  // namespace encore
