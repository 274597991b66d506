#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace eindb::storage {

/// The SHA-256 digest of bytes that come in pieces.
class Sha256 {
public:
    static constexpr std::size_t digest_bytes = 32;

    Sha256();
    void add(std::string_view bytes);
    std::string finish();

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view bytes);

/// 128 random bits in hex, which are fit for a secret.
std::string random_id();

}  // namespace eindb::storage
