#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eindb::storage {

struct Store;

/// What one named token may do, and for how long.
struct Grant {
    /// The token's name, which the versions that it writes record.
    std::string author;
    /// Prefixes of names. Writing implies reading.
    std::vector<std::string> read;
    std::vector<std::string> write;

    /// The grant holds while the latest commit has this text in the document of this key.
    std::string document_key;
    std::string document_text;
    std::optional<std::chrono::system_clock::time_point> expiry;
};

/// The names that a transaction may read and write. It is immutable and cheap to copy.
///
/// A right covers all that starts with a prefix, so each question below can be asked of one name
/// or of a whole prefix.
class Rights {
public:
    /// Every name, and no author: the rights of the server's own tokens.
    Rights() = default;
    explicit Rights(Grant grant);

    /// Null for the server's own tokens.
    const Grant* grant() const { return grant_.get(); }
    std::optional<std::string> author() const;
    /// Whether both come from one named token, or both from the server's own.
    bool has_holder_of(const Rights& other) const;

    bool may_read(std::string_view name) const;
    bool may_write(std::string_view name) const;
    /// Both throw `forbidden`, and say nothing of whether there is such a tensor.
    void require_read(std::string_view name) const;
    void require_write(std::string_view name) const;

    /// The readable part of `prefix`, as prefixes that are in order and do not overlap.
    std::vector<std::string> readable_under(std::string_view prefix) const;

    /// Every name, with the same author and for the same time: what a stored program runs with.
    Rights widened() const;

    /// Whether the token has been neither revoked nor outlived. `confirm` throws `unauthorized`.
    bool hold_in(Store& store) const;
    void confirm(Store& store) const;

private:
    /// Its `read` includes its `write`, and both are in order and without overlaps.
    std::shared_ptr<const Grant> grant_;
    bool covers_all_ = true;
};

}  // namespace eindb::storage
