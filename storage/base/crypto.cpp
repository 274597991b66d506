#include "storage/base/crypto.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include "storage/base/coding.h"

namespace eindb::storage {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    ensure(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1,
           "OpenSSL offers SHA-256");
}

void Sha256::add(std::string_view bytes) {
    EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256::finish() {
    std::string digest(digest_bytes, '\0');
    EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
    return digest;
}

std::string sha256(std::string_view bytes) {
    Sha256 digest;
    digest.add(bytes);
    return digest.finish();
}

std::string random_id() {
    std::string bytes(16, '\0');
    ensure(RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), 16) == 1,
           "the system gives random bytes");
    return to_hex(bytes);
}

}  // namespace eindb::storage
