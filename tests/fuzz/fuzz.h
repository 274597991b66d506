#pragma once

// Include this once in each fuzz target, and define `fuzz`.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/kernels/gemm.h"

namespace eindb {

/// May throw an `Error` that blames the input. Any other exception is a finding.
void fuzz(std::string_view input);

}  // namespace eindb

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    // Blocks are tiny so that short inputs cross their edges.
    eindb::configure({.memory_bytes = std::size_t{256} << 20U,
                      .threads = 1,
                      .block_bytes = 256,
                      .max_dense_elements = 1 << 16});
    eindb::check_blas();
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace eindb;
    Job job;
    job.limit_to(0.5);
    const Job::Scope scope(&job);
    try {
        fuzz({reinterpret_cast<const char*>(data), size});
    } catch (const Error& error) {
        if (error.code() == ErrorCode::internal) throw;
    }
    return 0;
}
