#pragma once

// The operations that are written in the language itself, in protocol/language/library.

#include <span>
#include <string>
#include <string_view>

#include "core/registry/registry.h"

namespace eindb::language {

/// Every operation on tensors: the engine's, and then the library's. They must be called by an
/// `Interpreter`.
const Registry& operations();

/// A function or constant of the library whose name starts with an underscore; null if none.
const Value* library_helper(const std::string& name);

struct LibraryFile {
    std::string_view name;
    std::string_view content;
};

/// The build compiles these in.
std::span<const LibraryFile> library_files();

}  // namespace eindb::language
