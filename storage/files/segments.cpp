#include "storage/files/segments.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "storage/base/corruption.h"

namespace eindb::storage {
namespace {

constexpr std::uint64_t write_behind_bytes = std::uint64_t{4} << 20U;
constexpr std::uint64_t max_segment_bytes = std::uint64_t{1} << 30U;
constexpr std::size_t max_open_segments = 256;

}  // namespace

Segments::Segments(Folder& folder, std::uint64_t segment_bytes)
    : folder_(folder), segment_bytes_(std::min(segment_bytes, max_segment_bytes)) {
    for (const std::string& name : folder.files().list(folder.path(Folder::segment_folder))) {
        next_segment_ = std::max(next_segment_, segment_of_file(name).value_or(0) + 1);
    }
}

Segments::~Segments() = default;

void Segments::load(std::map<std::uint32_t, SegmentRecord> records) {
    {
        const std::lock_guard lock(mutex_);
        has_strays_ = true;
        for (const auto& [id, segment] : segments_) {
            if (!records.contains(id)) segment->record.live_bytes = 0;
        }
    }
    for (auto& [id, record] : records) update(id, std::move(record));
}

void Segments::update(std::uint32_t id, SegmentRecord record) {
    const std::lock_guard lock(mutex_);
    const auto [place, is_new] = segments_.try_emplace(id);
    if (is_new) {
        place->second = std::make_shared<Segment>();
        place->second->id = id;
        next_segment_ = std::max(next_segment_, id + 1);
    }
    Segment& segment = *place->second;
    if (is_new || segment.record.revision != record.revision) {
        segment.size = folder_.files().size(path_of(id, record.revision)).value_or(0);
        segment.hole_bytes = 0;
        segment.file.reset();
        has_strays_ = true;
    }
    segment.record = std::move(record);
}

SegmentRecord Segments::record(std::uint32_t id) const {
    const std::lock_guard lock(mutex_);
    return find(id)->record;
}

Extent Segments::append(std::span<const std::byte> bytes, Lifetime lifetime) {
    std::shared_ptr<Segment> segment;
    std::shared_ptr<File> file;
    Extent extent{.length = static_cast<std::uint32_t>(bytes.size())};
    {
        const std::lock_guard lock(mutex_);
        std::shared_ptr<Segment>& active = active_[static_cast<std::size_t>(lifetime)];
        if (!active || active->size >= segment_bytes_) active = start_segment();
        segment = active;
        file = segment->file;
        // Starting on a fresh page of the disk leaves committed pages untouched.
        const bool is_aligned = bytes.size() >= disk_page_bytes &&
                                (bytes.size() % disk_page_bytes == 0 || !segment->unsynced);
        const std::uint64_t alignment = is_aligned ? disk_page_bytes : 1;
        extent.segment = segment->id;
        extent.offset =
            static_cast<std::uint32_t>((segment->size + alignment - 1) / alignment * alignment);
        segment->size = extent.offset + bytes.size();
        segment->staged.emplace(extent.offset, extent.length);
        segment->staged_bytes += extent.length;
        ++segment->unfinished_appends;
    }
    try {
        file->write(extent.offset, bytes);
    } catch (...) {
        unstage(extent);
        --segment->unfinished_appends;
        throw;
    }
    segment->unsynced = true;
    --segment->unfinished_appends;
    if ((extent.offset + bytes.size()) / write_behind_bytes != extent.offset / write_behind_bytes) {
        file->start_sync();
    }
    return extent;
}

std::shared_ptr<Segments::Segment> Segments::start_segment() {
    auto segment = std::make_shared<Segment>();
    segment->id = next_segment_++;
    std::shared_ptr<File> file = folder_.files().create(path_of(segment->id, 0));
    segments_[segment->id] = segment;
    keep_open(segment, std::move(file));
    return segment;
}

void Segments::deactivate(const std::shared_ptr<Segment>& segment) {
    for (std::shared_ptr<Segment>& active : active_) {
        if (active == segment) active.reset();
    }
}

void Segments::stage(const Extent& extent) {
    const std::lock_guard lock(mutex_);
    Segment& segment = *find(extent.segment);
    segment.staged.emplace(extent.offset, extent.length);
    segment.staged_bytes += extent.length;
}

void Segments::unstage(const Extent& extent) {
    const std::lock_guard lock(mutex_);
    Segment& segment = *segments_[extent.segment];
    segment.staged.erase(segment.staged.find(extent.offset));
    segment.staged_bytes -= extent.length;
}

void Segments::sync(std::uint32_t id) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Segment> segment = find(id);
    const std::shared_ptr<File> file = opened(segment);
    lock.unlock();

    const std::lock_guard one_sync(segment->sync_mutex);
    // A failed sync may drop the dirty pages, after which another would succeed and mean nothing.
    if (segment->sync_failed) {
        fail(ErrorCode::internal, "the disk failed to store {}; nothing was written",
             file_name(id));
    }
    try {
        if (segment->unsynced.exchange(false)) file->sync();
        if (!segment->name_synced)
            folder_.files().sync_folder(folder_.path(Folder::segment_folder));
        segment->name_synced = true;
    } catch (...) {
        segment->sync_failed = true;
        lock.lock();
        deactivate(segment);
        throw;
    }
}

void Segments::read(const Extent& extent, std::span<std::byte> bytes) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Segment> segment = find(extent.segment);
    const std::shared_ptr<File> file = opened(segment);
    const std::uint64_t position = segment->record.position_of(extent.offset);
    lock.unlock();

    std::size_t count = 0;
    try {
        count = file->read(position, bytes);
    } catch (const Error& error) {
        throw Corruption(error.what());
    }
    if (count < bytes.size()) throw Corruption(file_name(extent.segment) + " is cut short");
}

std::uint64_t Segments::file_bytes() const {
    const std::lock_guard lock(mutex_);
    std::uint64_t total = 0;
    for (const auto& [id, segment] : segments_) total += segment->size - segment->hole_bytes;
    return total;
}

std::string Segments::file_name(std::uint32_t id) const {
    const std::lock_guard lock(mutex_);
    return file_name(id, find(id)->record.revision);
}

std::string Segments::file_name(std::uint32_t segment, std::uint32_t revision) {
    return fmt::format("{:08}-{}.seg", segment, revision);
}

std::optional<std::uint32_t> Segments::segment_of_file(std::string_view name) {
    std::uint32_t segment = 0;
    const auto parsed = std::from_chars(name.data(), name.data() + name.size(), segment);
    if (parsed.ec != std::errc() || !name.ends_with(".seg")) return std::nullopt;
    return segment;
}

std::string Segments::path_of(std::uint32_t id, std::uint32_t revision) const {
    return folder_.path(Folder::segment_folder) + "/" + file_name(id, revision);
}

std::shared_ptr<Segments::Segment> Segments::find(std::uint32_t id) const {
    const auto place = segments_.find(id);
    if (place == segments_.end())
        throw Corruption(fmt::format("segment {} is not in the catalog", id));
    return place->second;
}

std::shared_ptr<File> Segments::opened(const std::shared_ptr<Segment>& segment) {
    if (segment->file) return segment->file;
    const std::uint32_t revision = segment->record.revision;
    std::shared_ptr<File> file = folder_.files().open(path_of(segment->id, revision));
    if (!file) throw Corruption(file_name(segment->id, revision) + " is missing");
    keep_open(segment, file);
    return file;
}

void Segments::keep_open(const std::shared_ptr<Segment>& segment, std::shared_ptr<File> file) {
    while (open_order_.size() >= max_open_segments) {
        const std::shared_ptr<Segment> oldest = open_order_.front().lock();
        open_order_.pop_front();
        if (oldest && std::ranges::count(active_, oldest) > 0) {
            open_order_.push_back(oldest);
        } else if (oldest) {
            oldest->file.reset();
        }
    }
    segment->file = std::move(file);
    open_order_.push_back(segment);
}

}  // namespace eindb::storage
