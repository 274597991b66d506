#include "storage/catalog/lineage.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "storage/base/crypto.h"
#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

std::uint64_t term_id_from(const std::string& seed) { return checksum(bytes_of(seed)) | 1U; }

}  // namespace

void Term::put(WriteBatch& rows) const {
    rows.put(keys::term(first_commit), Encoder().number(id).take());
}

Lineage::Lineage() : own_id_(term_id_from(random_id())) {}

void Lineage::load(const RowStore& rows, const Counters& last) {
    std::vector<Term> terms;
    for (RowCursor cursor(rows, keys::terms()); const Row* row = cursor.next();) {
        terms.push_back({keys::number_at(row->key, keys::terms().size()),
                         Decoder(row->value).number<std::uint64_t>()});
    }
    // A folder of format 1 has no terms. All its copies derive the same one from its last commit.
    if (terms.empty() && last.commit > 0) {
        terms.push_back(
            {last.commit, term_id_from(Encoder().number(last.commit).number(last.time).take())});
    }
    const std::lock_guard lock(mutex_);
    terms_ = std::move(terms);
}

std::uint64_t Lineage::database() const {
    const std::lock_guard lock(mutex_);
    return terms_.empty() ? 0 : terms_.front().id;
}

std::vector<Term>::const_iterator Lineage::first_after(std::uint64_t commit) const {
    return std::ranges::upper_bound(terms_, commit, {}, &Term::first_commit);
}

std::uint64_t Lineage::term_of(std::uint64_t commit) const {
    const std::lock_guard lock(mutex_);
    const auto after = first_after(commit);
    return after == terms_.begin() ? 0 : std::prev(after)->id;
}

std::vector<Term> Lineage::terms_from(std::uint64_t commit) const {
    const std::lock_guard lock(mutex_);
    const auto after = first_after(commit);
    return {after == terms_.begin() ? after : std::prev(after), terms_.end()};
}

bool Lineage::start_own_term(WriteBatch& rows, std::uint64_t commit) const {
    const std::lock_guard lock(mutex_);
    if (!terms_.empty() && terms_.back().id == own_id_) return false;
    // The first term may be a derived one, which has no row yet.
    if (!terms_.empty()) terms_.front().put(rows);
    Term{commit, own_id_}.put(rows);
    return true;
}

void Lineage::note_own_term(std::uint64_t commit) {
    const std::lock_guard lock(mutex_);
    terms_.push_back({commit, own_id_});
}

}  // namespace eindb::storage
