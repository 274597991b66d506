#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace eindb::storage {

struct Store;

/// What one named token may do, and for how long.
struct Grant {
    /// The token's name, which the versions that it writes record.
    std::string author;
    /// Tells the token from all others, also from an earlier one of the same name.
    std::string holder;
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
    /// Empty for the server's own tokens.
    std::string_view holder() const { return grant_ ? grant_->holder : std::string_view(); }

    bool may_read(std::string_view name) const;
    bool may_write(std::string_view name) const;
    /// Both throw `forbidden`, and say nothing of whether there is such a tensor.
    void require_read(std::string_view name) const;
    void require_write(std::string_view name) const;

    /// The readable part of `prefix`, as prefixes that are in order and do not overlap.
    std::vector<std::string> readable_under(std::string_view prefix) const;

    /// Every name, with the same author and for the same time: what a stored program runs with.
    Rights widened() const;

    /// Whether the token has neither expired nor been revoked. If it has, `confirm` throws `lapse`.
    bool hold_in(Store& store) const;
    void confirm(Store& store) const;
    Error lapse() const;

private:
    /// Its `read` includes its `write`, and both are in order and without overlaps.
    std::shared_ptr<const Grant> grant_;
    bool covers_all_ = true;
};

}  // namespace eindb::storage
