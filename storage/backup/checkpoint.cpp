#include "storage/backup/checkpoint.h"

#include <functional>
#include <set>
#include <utility>

#include "storage/transactions/past.h"
#include "storage/transactions/verifier.h"

namespace eindb::storage {
namespace {

/// Nothing reads the log while the server runs, so damage to it would be copied unnoticed. Its rows
/// are all in memory too, and flushing them leaves it out of the copy.
void retire_log(RowStore& rows) {
    try {
        if (rows.is_writable()) rows.flush();
    } catch (const Error&) {
        // A disk that is full or failing is the one that most needs a backup.
        return;
    }
}

LiveFile text_file(std::string_view name, std::string text) {
    return {.name = std::string(name), .size = text.size(), .text = std::move(text)};
}

void note_damage(std::string_view name, std::vector<std::string>& damage,
                 const std::function<void()>& check) {
    try {
        with_tensor_name(name, check);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::corrupt_data) throw;
        damage.emplace_back(error.what());
    }
}

void find_damaged_tensors(Store& store, std::uint64_t commit, Verifier& verifier,
                          std::vector<std::string>& damage) {
    constexpr std::size_t names_at_once = 1024;
    for (std::string from;;) {
        const std::vector<std::string> names =
            names_at(store.rows, "", from, names_at_once, commit);
        if (names.empty()) return;
        for (const std::string& name : names) {
            note_damage(name, damage, [&] { verifier.verify(store.timeline.find(name, commit)); });
        }
        from = names.back() + '\0';
    }
}

/// The same for the versions that nothing but a hold keeps.
void find_damaged_holds(Store& store, std::uint64_t commit, Verifier& verifier,
                        std::vector<std::string>& damage) {
    std::set<std::pair<std::uint64_t, std::uint64_t>> checked;
    const auto check = [&](std::uint64_t tensor, std::uint64_t held_at) {
        const VersionPtr held = kept_version(store, tensor, held_at, std::nullopt);
        if (!held || is_kept_by_chain(*held, first_kept(store.rows, tensor))) return;
        const std::optional<Version> current = version_at(store.rows, tensor, commit);
        if (current && current->commit == held->commit) return;
        if (checked.emplace(tensor, held->commit).second) verifier.verify(held);
    };
    const std::shared_ptr<const Holds> holds = store.timeline.holds();
    for (const auto& [key, hold] : holds->all()) {
        const Timeline::Pin pin = store.timeline.pin(hold.commit);
        for_each_tenure(store.rows, hold.prefix, pin.commit(), [&](const Tenure& tenure) {
            if (!tenure.lasts()) return;
            note_damage(tenure.name, damage, [&] { check(tenure.tensor, pin.commit()); });
        });
    }
}

}  // namespace

Checkpoint Checkpoint::take(Store& store) {
    retire_log(store.rows);
    Checkpoint checkpoint;
    std::vector<LiveFile>& files = checkpoint.files;
    Timeline::Pin pin;
    {
        const auto segment_files = store.segments.lock_files();
        store.committer.between_commits([&](bool in_doubt) {
            pin = store.timeline.pin_latest();
            files = store.rows.live_files();
            files.push_back(text_file(Folder::witness_file, Folder::witness_text(pin.commit())));
            for (Segments::HeldFile& segment : store.segments.hold_files(!in_doubt)) {
                files.push_back({.name = fmt::format("{}/{}", Folder::segment_folder, segment.name),
                                 .size = segment.size,
                                 .hold = std::move(segment.hold)});
            }
        });
    }
    // This comes last, so that what a broken download unpacks to is refused.
    files.push_back(text_file(Folder::format_file, Folder::format_text(store.folder.format())));

    try {
        Verifier verifier(store, Verifier::Checks::checksums);
        find_damaged_tensors(store, pin.commit(), verifier, checkpoint.damage);
        find_damaged_holds(store, pin.commit(), verifier, checkpoint.damage);
        store.rows.verify_tables();
    } catch (const Corruption& corruption) {
        checkpoint.damage.emplace_back(corruption.what());
    }
    return checkpoint;
}

}  // namespace eindb::storage
