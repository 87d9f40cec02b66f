#include "support/ref.hpp"

namespace encore {

[[gnu::noinline]] void RefCounted::destroy() const { delete this; }

}  // namespace encore
