#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/catalog/lookup.h"

namespace eindb::storage {

/// A durable reason to keep readable what was under a prefix at a commit. Each is a document, so
/// it is committed, backed up and replicated as tensors are.
struct Hold {
    /// Stands for the commit that stores the hold, until that has a number.
    static constexpr std::uint64_t own_commit = UINT64_MAX;
    /// What the keys of their documents start with.
    static constexpr std::string_view key_prefix = "hold/";

    std::string prefix;
    std::uint64_t commit = 0;

    static std::string document_key(std::string_view key);
    /// Whether `name`, as the catalog has it, is that of a hold's document.
    static bool is_document(std::string_view name);

    std::string encode() const;
    /// `stored_at` is the commit of the document's version.
    static Hold decode(std::string_view text, std::uint64_t stored_at);

    /// The ids of the tensors that it holds. The commit that removes it has them swept.
    std::vector<std::uint64_t> tensors(const RowStore& rows) const;
};

/// All the holds as of one commit. It never changes, and is safe to call from any thread.
class Holds {
public:
    /// By the names of their documents.
    using ByName = std::map<std::string, Hold, std::less<>>;

    static ByName load(const RowStore& rows, std::uint64_t commit);

    /// What `earlier` has found out about prefixes whose holds are still the same is shared.
    Holds(const RowStore& rows, ByName holds, const Holds* earlier);

    const ByName& all() const { return holds_; }
    /// The commits at which `tensor` is held, ascending.
    std::vector<std::uint64_t> commits_of(std::uint64_t tensor) const;

private:
    class Group;

    const RowStore& rows_;
    ByName holds_;
    /// By prefix.
    std::map<std::string, std::shared_ptr<Group>> groups_;
};

}  // namespace eindb::storage
