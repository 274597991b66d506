#include "storage/backup/checkpoint.h"

#include <utility>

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

void find_damaged_tensors(Store& store, std::uint64_t commit, std::vector<std::string>& damage) {
    constexpr std::size_t names_at_once = 1024;
    Verifier verifier(store, Verifier::Checks::checksums);
    for (std::string from;;) {
        const std::vector<std::string> names =
            names_at(store.rows, "", from, names_at_once, commit);
        if (names.empty()) return;
        for (const std::string& name : names) {
            try {
                with_tensor_name(name, [&] { verifier.verify(store.timeline.find(name, commit)); });
            } catch (const Error& error) {
                if (error.code() != ErrorCode::corrupt_data) throw;
                damage.emplace_back(error.what());
            }
        }
        from = names.back() + '\0';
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
        find_damaged_tensors(store, pin.commit(), checkpoint.damage);
        store.rows.verify_tables();
    } catch (const Corruption& corruption) {
        checkpoint.damage.emplace_back(corruption.what());
    }
    return checkpoint;
}

}  // namespace eindb::storage
