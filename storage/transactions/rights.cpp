#include "storage/transactions/rights.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "storage/transactions/view.h"

namespace eindb::storage {
namespace {

/// Sorts them, and drops each that another covers.
void reduce_prefixes(std::vector<std::string>& prefixes) {
    std::ranges::sort(prefixes);
    std::vector<std::string> widest;
    for (std::string& prefix : prefixes) {
        if (widest.empty() || !prefix.starts_with(widest.back()))
            widest.push_back(std::move(prefix));
    }
    prefixes = std::move(widest);
}

/// Of reduced prefixes, only the last that does not sort after `name` can cover it.
bool prefixes_cover(const std::vector<std::string>& prefixes, std::string_view name) {
    const auto after = std::upper_bound(prefixes.begin(), prefixes.end(), name);
    return after != prefixes.begin() && name.starts_with(*std::prev(after));
}

}  // namespace

Rights::Rights(Grant grant) : covers_all_(false) {
    grant.read.insert(grant.read.end(), grant.write.begin(), grant.write.end());
    reduce_prefixes(grant.read);
    reduce_prefixes(grant.write);
    grant_ = std::make_shared<const Grant>(std::move(grant));
}

std::optional<std::string> Rights::author() const {
    return grant_ ? std::optional(grant_->author) : std::nullopt;
}

bool Rights::may_read(std::string_view name) const {
    return covers_all_ || prefixes_cover(grant_->read, name);
}

bool Rights::may_write(std::string_view name) const {
    return covers_all_ || prefixes_cover(grant_->write, name);
}

void Rights::require_read(std::string_view name) const {
    if (may_read(name)) return;
    if (name.empty())
        fail(ErrorCode::forbidden, "the token '{}' may not read every name", grant_->author);
    fail(ErrorCode::forbidden, "the token '{}' may not read '{:.255}'", grant_->author, name);
}

void Rights::require_write(std::string_view name) const {
    if (may_write(name)) return;
    if (name.empty())
        fail(ErrorCode::forbidden, "the token '{}' may not write every name", grant_->author);
    fail(ErrorCode::forbidden, "the token '{}' may not write '{:.255}'", grant_->author, name);
}

std::vector<std::string> Rights::readable_under(std::string_view prefix) const {
    if (may_read(prefix)) return {std::string(prefix)};
    std::vector<std::string> parts;
    std::ranges::copy_if(grant_->read, std::back_inserter(parts),
                         [&](const std::string& part) { return part.starts_with(prefix); });
    return parts;
}

Rights Rights::widened() const {
    Rights all = *this;
    all.covers_all_ = true;
    return all;
}

bool Rights::hold_in(Store& store) const {
    if (!grant_) return true;
    if (grant_->expiry && *grant_->expiry <= std::chrono::system_clock::now()) return false;
    const Timeline::Pin latest = store.timeline.pin_latest();
    const VersionPtr document =
        store.timeline.find(document_name(grant_->document_key), latest.commit());
    return document && document->attrs == grant_->document_text;
}

void Rights::confirm(Store& store) const {
    if (!hold_in(store)) throw lapse();
}

Error Rights::lapse() const {
    return {ErrorCode::unauthorized,
            fmt::format("the token '{}' has expired, or was revoked", grant_->author)};
}

}  // namespace eindb::storage
