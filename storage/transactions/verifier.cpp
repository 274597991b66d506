#include "storage/transactions/verifier.h"

#include <optional>
#include <vector>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "storage/transactions/past.h"
#include "storage/values/chain.h"
#include "storage/values/table_replay.h"

namespace eindb::storage {
namespace {

/// About what `Verifier` takes to remember a blob.
constexpr std::size_t bytes_per_sound_blob = 64;

struct ChainLink {
    Version version;
    SlotTable table;

    Content content() const { return Content::of(version, table); }
};

/// A pin on each version of the chain that ends with `newest`, newest first.
std::vector<Timeline::Pin> pin_chain(Store& store, const VersionPtr& newest) {
    const std::uint64_t tensor = newest->tensor;
    std::vector<Timeline::Pin> pins;
    pins.push_back(store.timeline.pin(newest->commit, tensor));
    for (VersionPtr version = newest; !version->previous.empty();) {
        check_job();
        Timeline::Pin pin = store.timeline.pin(version->commit - 1, tensor);
        VersionPtr before = kept_version(store, tensor, pin.commit(), std::nullopt);
        if (!before && version->number <= first_kept(store.rows, tensor)) break;
        if (!before)
            throw Corruption(fmt::format("version {}: it is missing", version->number - 1));
        pins.push_back(std::move(pin));
        version = std::move(before);
    }
    return pins;
}

void check_hashes(const Blobs& blobs, const ChainLink& link,
                  const std::optional<ChainLink>& before) {
    const Version& version = link.version;
    if (digest_version(version) != version.hash) throw Corruption("it does not match its hash");
    if (before && before->version.hash != version.previous) {
        throw Corruption("it does not hold the hash of the version before it");
    }
    // Once its predecessor is pruned, a version's changes can no longer be told from the rest.
    if (!version.whole && !before) return;
    const Content base = version.whole ? link.content().with({}) : before->content();
    if (digest_changes(blobs, base, link.content()) != version.changes) {
        throw Corruption("its values do not match its hash");
    }
}

}  // namespace

Verification Verifier::verify(const VersionPtr& newest) {
    const std::vector<Timeline::Pin> pins = pin_chain(store_, newest);
    Verification result;
    TableReplay tables(store_.blobs);
    std::optional<ChainLink> before;
    for (auto pin = pins.rbegin(); pin != pins.rend(); ++pin, ++result.versions) {
        check_job();
        try {
            std::optional<Version> version = version_at(store_.rows, newest->tensor, pin->commit());
            if (!version) throw Corruption("it is missing");
            ChainLink link{.version = std::move(*version)};
            link.table = tables.advance_to(link.version);
            result.bytes += read_new_blobs(before ? before->table : SlotTable(), link.table);
            if (checks_ == Checks::checksums_and_hashes && link.version.chain == Chain::block) {
                check_hashes(store_.blobs, link, before);
                ++result.hashes;
            }
            before = std::move(link);
        } catch (const Corruption& corruption) {
            const std::uint64_t number = newest->number + 1 + result.versions - pins.size();
            throw Corruption(fmt::format("version {}: {}", number, corruption.what()));
        }
    }
    return result;
}

std::uint64_t Verifier::read_new_blobs(const SlotTable& before, const SlotTable& after) {
    std::vector<BlobRef> unseen;
    before.for_each_difference(after, [&](const std::string&, auto& old, auto& slot) {
        if (!slot || !slot->blob || (old && old->blob == slot->blob)) return;
        for (const BlobRef& blob : {slot->blob, slot->notes.base}) {
            if (blob && !sound_.contains({blob.kind, blob.address})) unseen.push_back(blob);
        }
    });
    parallel_for(std::ssize(unseen), [&](Index i) {
        const Buffer buffer = allocate_buffer(unseen[i].length);
        store_.blobs.read_stored(unseen[i], {buffer.get(), unseen[i].length});
    });

    std::uint64_t bytes = 0;
    for (const BlobRef& blob : unseen) {
        if (sound_.size() * bytes_per_sound_blob > settings().memory_bytes / 64) sound_.clear();
        sound_.emplace(blob.kind, blob.address);
        bytes += blob.length;
    }
    return bytes;
}

}  // namespace eindb::storage
