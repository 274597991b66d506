#include "storage/files/segments.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <optional>
#include <utility>

#include "storage/base/coding.h"

namespace eindb::storage {
namespace {

constexpr std::uint64_t disk_page_bytes = 4096;
constexpr std::uint64_t write_behind_bytes = std::uint64_t{4} << 20U;
constexpr std::uint64_t max_segment_bytes = std::uint64_t{1} << 30U;
constexpr std::size_t max_open_segments = 256;

std::string segment_file_name(std::uint32_t segment, std::uint32_t revision) {
    return fmt::format("{:08}-{}.seg", segment, revision);
}

std::optional<std::uint32_t> segment_of_file(std::string_view name) {
    std::uint32_t segment = 0;
    const auto parsed = std::from_chars(name.data(), name.data() + name.size(), segment);
    if (parsed.ec != std::errc() || !name.ends_with(".seg")) return std::nullopt;
    return segment;
}

std::uint64_t position_of(const SegmentRecord& record, std::uint32_t address) {
    const auto after =
        std::partition_point(record.moves.begin(), record.moves.end(),
                             [&](const auto& move) { return move.address <= address; });
    if (after == record.moves.begin()) return address;
    return std::uint64_t{std::prev(after)->position} + (address - std::prev(after)->address);
}

}  // namespace

std::string SegmentRecord::encode() const {
    Encoder out;
    out.number(live_bytes).number(revision);
    for (const Move& move : moves) out.number(move.address).number(move.position);
    return out.take();
}

SegmentRecord SegmentRecord::decode(std::string_view bytes) {
    Decoder in(bytes);
    SegmentRecord record{in.number<std::uint64_t>(), in.number<std::uint32_t>(), {}};
    while (!in.rest().empty()) {
        record.moves.push_back({in.number<std::uint32_t>(), in.number<std::uint32_t>()});
    }
    return record;
}

struct Segments::Segment {
    std::uint32_t id = 0;
    SegmentRecord record;
    std::uint64_t size = 0;
    std::size_t staged = 0;
    std::shared_ptr<File> file;

    std::atomic<bool> unsynced = false;
    /// Guards the two members after it; the store's mutex guards those before.
    std::mutex sync_mutex;
    bool name_synced = false;
    bool sync_failed = false;
};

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
        segment.file.reset();
        has_strays_ = true;
    }
    segment.record = std::move(record);
}

SegmentRecord Segments::record(std::uint32_t id) const {
    const std::lock_guard lock(mutex_);
    return find(id)->record;
}

Extent Segments::append(std::span<const std::byte> bytes) {
    std::shared_ptr<Segment> segment;
    std::shared_ptr<File> file;
    std::uint64_t offset = 0;
    {
        const std::lock_guard lock(mutex_);
        if (!active_ || active_->size >= segment_bytes_) start_segment();
        segment = active_;
        file = segment->file;
        // Starting on a fresh page of the disk leaves committed pages untouched.
        const std::uint64_t alignment = bytes.size() < disk_page_bytes ? 1 : disk_page_bytes;
        offset = (segment->size + alignment - 1) / alignment * alignment;
        segment->size = offset + bytes.size();
        ++segment->staged;
    }
    try {
        file->write(offset, bytes);
    } catch (...) {
        unstage(segment->id);
        throw;
    }
    segment->unsynced = true;
    if ((offset + bytes.size()) / write_behind_bytes != offset / write_behind_bytes) {
        file->start_sync();
    }
    return {segment->id, static_cast<std::uint32_t>(offset),
            static_cast<std::uint32_t>(bytes.size())};
}

void Segments::start_segment() {
    auto segment = std::make_shared<Segment>();
    segment->id = next_segment_++;
    std::shared_ptr<File> file = folder_.files().create(path_of(segment->id, 0));
    segments_[segment->id] = segment;
    active_ = segment;
    keep_open(segment, std::move(file));
}

void Segments::unstage(std::uint32_t id) {
    const std::lock_guard lock(mutex_);
    --segments_[id]->staged;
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
        if (active_ == segment) active_.reset();
        throw;
    }
}

void Segments::read(const Extent& extent, std::span<std::byte> bytes) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Segment> segment = find(extent.segment);
    const std::shared_ptr<File> file = opened(segment);
    const std::uint64_t position = position_of(segment->record, extent.offset);
    lock.unlock();

    std::size_t count = 0;
    try {
        count = file->read(position, bytes);
    } catch (const Error& error) {
        throw Corruption(error.what());
    }
    if (count < bytes.size()) throw Corruption(file_name(extent.segment) + " is cut short");
}

std::vector<Segments::Usage> Segments::settled() const {
    const std::lock_guard lock(mutex_);
    std::vector<Usage> usages;
    for (const auto& [id, segment] : segments_) {
        if (segment->staged == 0) usages.push_back({id, segment->size, segment->record.live_bytes});
    }
    return usages;
}

bool Segments::seal(std::uint32_t id) {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<Segment> segment = find(id);
    if (segment->staged > 0) return false;
    if (active_ == segment) active_.reset();
    return true;
}

SegmentRecord Segments::compact(std::uint32_t id, const std::vector<Extent>& live) {
    SegmentRecord next{.revision = record(id).revision + 1};
    {
        const std::lock_guard lock(mutex_);
        has_strays_ = true;
    }
    const auto file = folder_.files().create(path_of(id, next.revision));
    std::vector<std::byte> block;
    for (const Extent& extent : live) {
        block.resize(extent.length);
        read(extent, block);
        file->write(next.live_bytes, block);
        if (position_of(next, extent.offset) != next.live_bytes) {
            next.moves.push_back({extent.offset, static_cast<std::uint32_t>(next.live_bytes)});
        }
        next.live_bytes += extent.length;
    }
    file->sync();
    folder_.files().sync_folder(folder_.path(Folder::segment_folder));
    return next;
}

std::vector<std::string> Segments::take_unneeded() {
    const std::lock_guard lock(mutex_);
    const auto is_empty = [](const Segment& segment) {
        return segment.staged == 0 && segment.record.live_bytes == 0;
    };
    if (active_ && is_empty(*active_)) active_.reset();
    has_strays_ |= std::erase_if(segments_, [&](auto& item) { return is_empty(*item.second); }) > 0;
    if (!has_strays_) return {};

    const std::string prefix = folder_.path(Folder::segment_folder) + "/";
    std::vector<std::string> paths;
    for (const std::string& name : folder_.files().list(prefix)) {
        const std::optional<std::uint32_t> id = segment_of_file(name);
        if (!id) continue;
        const auto known = segments_.find(*id);
        if (known == segments_.end() ||
            name != segment_file_name(*id, known->second->record.revision)) {
            paths.push_back(prefix + name);
        }
    }
    // Look again next time, in case the caller fails to remove them.
    has_strays_ = !paths.empty();
    return paths;
}

std::uint64_t Segments::file_bytes() const {
    const std::lock_guard lock(mutex_);
    std::uint64_t total = 0;
    for (const auto& [id, segment] : segments_) total += segment->size;
    return total;
}

std::string Segments::file_name(std::uint32_t id) const {
    const std::lock_guard lock(mutex_);
    return segment_file_name(id, find(id)->record.revision);
}

std::string Segments::path_of(std::uint32_t id, std::uint32_t revision) const {
    return folder_.path(Folder::segment_folder) + "/" + segment_file_name(id, revision);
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
    if (!file) throw Corruption(segment_file_name(segment->id, revision) + " is missing");
    keep_open(segment, file);
    return file;
}

void Segments::keep_open(const std::shared_ptr<Segment>& segment, std::shared_ptr<File> file) {
    while (open_order_.size() >= max_open_segments) {
        const std::shared_ptr<Segment> oldest = open_order_.front().lock();
        open_order_.pop_front();
        if (oldest && oldest == active_) {
            open_order_.push_back(oldest);
        } else if (oldest) {
            oldest->file.reset();
        }
    }
    segment->file = std::move(file);
    open_order_.push_back(segment);
}

}  // namespace eindb::storage
