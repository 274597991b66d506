// The calls of `Segments` that give space back, and that hold files against that.

#include <algorithm>
#include <utility>

#include "storage/files/segments.h"

namespace eindb::storage {

std::vector<Segments::Usage> Segments::usage() const {
    const std::lock_guard lock(mutex_);
    std::vector<Usage> usages;
    for (const auto& [id, segment] : segments_) {
        // A block counts twice from its commit until it is unstaged.
        const std::uint64_t needed = segment->record.live_bytes + segment->staged_bytes;
        usages.push_back({id, segment->size, std::min(needed, segment->size)});
    }
    return usages;
}

bool Segments::contains(std::uint32_t id) const {
    const std::lock_guard lock(mutex_);
    return segments_.contains(id);
}

Segments::Parts Segments::uncommitted(std::uint32_t id) const {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<Segment> segment = find(id);
    Parts result{.end = segment->size};
    for (const auto& [offset, length] : segment->staged)
        result.extents.push_back({id, offset, length});
    return result;
}

bool Segments::seal(std::uint32_t id) {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<Segment> segment = find(id);
    deactivate(segment);
    return segment->unfinished_appends == 0;
}

std::vector<Segments::HeldFile> Segments::hold_files(bool records_match) {
    const std::string prefix = folder_.path(Folder::segment_folder) + "/";
    std::vector<HeldFile> files;
    for (const std::string& name : folder_.files().list(prefix)) {
        const std::uint64_t size = folder_.files().size(prefix + name).value_or(0);
        std::unique_lock lock(mutex_);
        const auto known = segments_.find(segment_of_file(name).value_or(0));
        const bool is_committed = known != segments_.end() &&
                                  known->second->record.live_bytes > 0 &&
                                  name == file_name(known->first, known->second->record.revision);
        if (records_match && !is_committed) continue;
        // What is written from now on must not be held along with it.
        if (is_committed) deactivate(known->second);
        const auto entry = held_files_.insert(name);
        lock.unlock();
        const auto release = [this, entry](void*) {
            const std::lock_guard held_lock(mutex_);
            held_files_.erase(entry);
        };
        files.push_back({name, size, {this, release}});
    }
    return files;
}

bool Segments::is_held(std::uint32_t id) const {
    const std::lock_guard lock(mutex_);
    return held_files_.contains(file_name(id, find(id)->record.revision));
}

SegmentRecord Segments::compact(std::uint32_t id, const std::vector<Extent>& needed) {
    SegmentRecord next{.revision = record(id).revision + 1};
    {
        const std::lock_guard lock(mutex_);
        has_strays_ = true;
    }
    const auto file = folder_.files().create(path_of(id, next.revision));
    std::vector<std::byte> block;
    std::uint32_t position = 0;
    for (const Extent& extent : needed) {
        block.resize(extent.length);
        read(extent, block);
        file->write(position, block);
        if (next.position_of(extent.offset) != position)
            next.moves.push_back({extent.offset, position});
        position += extent.length;
    }
    file->sync();
    folder_.files().sync_folder(folder_.path(Folder::segment_folder));
    return next;
}

bool Segments::punch_holes(std::uint32_t id, const Parts& needed) {
    const SegmentRecord layout = record(id);
    std::vector<ByteRange> holes;
    std::uint64_t hole_bytes = 0;
    std::uint64_t start = 0;
    const auto end_gap_at = [&](std::uint64_t position) {
        // Only whole pages go, so that a power loss cannot harm the blocks beside them.
        const std::uint64_t first =
            (start + disk_page_bytes - 1) / disk_page_bytes * disk_page_bytes;
        const std::uint64_t last =
            std::min(position, needed.end) / disk_page_bytes * disk_page_bytes;
        if (first < last) hole_bytes += holes.emplace_back(ByteRange{first, last - first}).length;
    };
    for (const Extent& extent : needed.extents) {
        const std::uint64_t position = layout.position_of(extent.offset);
        end_gap_at(position);
        start = position + extent.length;
    }
    end_gap_at(needed.end);
    if (!folder_.files().punch_holes(path_of(id, layout.revision), holes)) return false;

    const std::lock_guard lock(mutex_);
    find(id)->hole_bytes = hole_bytes;
    return true;
}

std::vector<std::string> Segments::take_unneeded() {
    const std::lock_guard lock(mutex_);
    const auto is_empty = [](const Segment& segment) {
        return segment.staged.empty() && segment.record.live_bytes == 0;
    };
    for (std::shared_ptr<Segment>& active : active_) {
        if (active && is_empty(*active)) active.reset();
    }
    has_strays_ |= std::erase_if(segments_, [&](auto& item) { return is_empty(*item.second); }) > 0;
    if (!has_strays_) return {};

    const std::string prefix = folder_.path(Folder::segment_folder) + "/";
    std::vector<std::string> paths;
    bool has_strays = false;
    for (const std::string& name : folder_.files().list(prefix)) {
        const std::optional<std::uint32_t> id = segment_of_file(name);
        if (!id) continue;
        const auto known = segments_.find(*id);
        if (known == segments_.end() || name != file_name(*id, known->second->record.revision)) {
            has_strays = true;
            if (!held_files_.contains(name)) paths.push_back(prefix + name);
        }
    }
    // Look again next time, in case they are held or the caller fails to remove them.
    has_strays_ = has_strays;
    return paths;
}

}  // namespace eindb::storage
