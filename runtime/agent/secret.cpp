#include "runtime/agent/secret.hpp"

#include <sodium.h>

#include "support/error.hpp"

namespace encore::agent {
namespace {

static_assert(sizeof(Digest) == crypto_auth_BYTES);
static_assert(sizeof(Digest) == crypto_auth_KEYBYTES);

void prepare_sodium() {
  static const bool is_ready = ::sodium_init() >= 0;
  if (!is_ready) fail(ErrorClass::other, "cannot set up libsodium");
}

const unsigned char* octets(std::string_view words) { return reinterpret_cast<const unsigned char*>(words.data()); }

}  // namespace

Digest random_digest() {
  prepare_sodium();
  Digest digest{};
  ::randombytes_buf(digest.data(), digest.size());
  return digest;
}

Digest Secret::sign(std::string_view words) const {
  prepare_sodium();
  Digest signature{};
  ::crypto_auth(signature.data(), octets(words), words.size(), key.data());
  return signature;
}

bool Secret::has_signed(std::string_view words, const Digest& signature) const {
  prepare_sodium();
  return ::crypto_auth_verify(signature.data(), octets(words), words.size(), key.data()) == 0;
}

std::string Secret::for_tickets() const {
  constexpr std::size_t bytes = 16;
  std::array<char, 2 * bytes + 1> digits{};
  return ::sodium_bin2hex(digits.data(), digits.size(), sign("tickets").data(), bytes);
}

}  // namespace encore::agent
