#include "storage/catalog/row_store.h"

#include <rocksdb/db.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "core/base/job.h"
#include "storage/base/coding.h"
#include "storage/catalog/keys.h"
#include "storage/catalog/rocks_files.h"
#include "storage/catalog/rocks_options.h"

namespace eindb::storage {
namespace {

[[noreturn]] void fail_to_write(const rocksdb::Status& status) {
    if (status.IsNoSpace()) fail(ErrorCode::disk_full, "the disk is full: {}", status.ToString());
    fail(status.IsCorruption() ? ErrorCode::corrupt_data : ErrorCode::internal,
         "the catalog cannot be written: {}", status.ToString());
}

void check_read(const rocksdb::Status& status) {
    if (!status.ok()) throw Corruption("the catalog cannot be read: " + status.ToString());
}

/// Undoes one `DisableFileDeletions`, and leaves those of other backups in force.
void resume_file_deletions(rocksdb::DB* db) {
#if ROCKSDB_MAJOR >= 9
    db->EnableFileDeletions();
#else
    db->EnableFileDeletions(/*force=*/false);
#endif
}

/// From the files, since the catalog may be closed.
std::uint64_t log_bytes(const Folder& folder) {
    const std::string prefix = folder.path(Folder::catalog_folder) + "/";
    std::uint64_t bytes = 0;
    for (const std::string& name : folder.files().list(prefix)) {
        if (name.ends_with(".log")) bytes += folder.files().size(prefix + name).value_or(0);
    }
    return bytes;
}

}  // namespace

struct RowStore::Engine {
    enum class Mode : std::uint8_t { create, read_only, flush_log, keep_log };

    Engine(Folder& folder, Reserve& reserve)
        : path(folder.path(Folder::catalog_folder)),
          table_bytes(table_bytes_for(folder.space())),
          env(rocksdb::NewCompositeEnv(rocks_files(folder.files(), reserve, activity))) {}
    ~Engine() { close(); }
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    rocksdb::DBOptions options(Mode mode) const {
        rocksdb::DBOptions options = database_options(table_bytes);
        options.env = env.get();
        options.create_if_missing = mode == Mode::create;
        options.create_missing_column_families = mode == Mode::create;
        options.avoid_flush_during_recovery = mode == Mode::keep_log;
        options.listeners.push_back(all_tables);
        return options;
    }

    rocksdb::Status open(Mode mode) {
        close();
#if ROCKSDB_MAJOR >= 10
        std::unique_ptr<rocksdb::DB> opened;
#else
        rocksdb::DB* opened = nullptr;
#endif
        const auto columns = column_families(table_bytes);
        rocksdb::Status status =
            mode == Mode::read_only
                ? rocksdb::DB::OpenForReadOnly(options(mode), path, columns, &families, &opened)
                : rocksdb::DB::Open(options(mode), path, columns, &families, &opened);
        db = std::unique_ptr<rocksdb::DB>(std::exchange(opened, nullptr));
        if (db) all_tables->update(*db);
        return status;
    }

    void close() {
        for (const auto& [owner, snapshot] : snapshots) db->ReleaseSnapshot(snapshot);
        snapshots.clear();
        for (rocksdb::ColumnFamilyHandle* family : families) db->DestroyColumnFamilyHandle(family);
        families.clear();
        db.reset();
    }

    /// Keeps `db` open while the result lives.
    std::shared_lock<std::shared_mutex> hold() {
        std::shared_lock lock(mutex);
        if (!db) fail(ErrorCode::internal, "the catalog is closed after a failure of the disk");
        return lock;
    }

    rocksdb::ColumnFamilyHandle* family(std::string_view key) const {
        return families[keys::is_page(key) ? 1 : 0];
    }

    /// For the present, unless there is a `frozen`. Call it under `hold`.
    rocksdb::ReadOptions read_options(const Frozen* frozen) {
        rocksdb::ReadOptions options;
        if (frozen == nullptr) return options;
        const std::lock_guard listing(snapshots_mutex);
        const auto own = snapshots.find(frozen);
        if (own == snapshots.end())
            fail(ErrorCode::busy, "the catalog was reopened after a failure of the disk");
        options.snapshot = own->second;
        return options;
    }

    std::optional<std::string> get(const Frozen* frozen, std::string_view key,
                                   std::atomic<std::uint64_t>& rows_read) {
        const auto lock = hold();
        rocksdb::ReadOptions options = read_options(frozen);
        options.fill_cache = !keys::is_page(key);
        std::string value;
        const rocksdb::Status status = db->Get(options, family(key), key, &value);
        if (status.IsNotFound()) return std::nullopt;
        check_read(status);
        ++rows_read;
        return value;
    }

    std::vector<Row> range(const Frozen* frozen, std::string_view from, std::string_view to,
                           std::size_t limit, std::atomic<std::uint64_t>& rows_read) {
        if (from >= to) return {};
        const auto lock = hold();
        const rocksdb::Slice bound(to);
        rocksdb::ReadOptions options = read_options(frozen);
        options.iterate_upper_bound = &bound;
        const std::unique_ptr<rocksdb::Iterator> cursor(db->NewIterator(options, family(from)));

        std::vector<Row> rows;
        for (cursor->Seek(from); cursor->Valid(); cursor->Next()) {
            rows.push_back({cursor->key().ToString(), cursor->value().ToString()});
            if (rows.size() == limit) break;
        }
        check_read(cursor->status());
        rows_read += rows.size();
        return rows;
    }

    std::uint64_t total(const std::string& property) {
        const auto lock = hold();
        std::uint64_t value = 0;
        db->GetAggregatedIntProperty(property, &value);
        return value;
    }

    std::uint64_t unflushed_bytes() { return total(rocksdb::DB::Properties::kCurSizeAllMemTables); }

    /// About the most that one compaction writes.
    std::uint64_t compaction_bytes(std::uint64_t unflushed) const {
        return std::min(all_tables->get() + unflushed, tables_per_compaction * table_bytes);
    }

    std::string path;
    std::size_t table_bytes;
    std::shared_ptr<TableBytes> all_tables = std::make_shared<TableBytes>();
    RocksActivity activity;
    std::unique_ptr<rocksdb::Env> env;

    std::shared_mutex mutex;
    std::unique_ptr<rocksdb::DB> db;
    std::vector<rocksdb::ColumnFamilyHandle*> families;

    std::mutex snapshots_mutex;
    std::map<const Frozen*, const rocksdb::Snapshot*> snapshots;
};

RowStore::RowStore(Folder& folder, Reserve& reserve)
    : folder_(folder), reserve_(reserve), engine_(std::make_unique<Engine>(folder, reserve)) {
    if (folder.is_new()) {
        const rocksdb::Status status = engine_->open(Engine::Mode::create);
        if (!status.ok()) fail_to_write(status);
        folder.mark_current();
        writable_ = true;
    } else if (const rocksdb::Status status = engine_->open(Engine::Mode::read_only);
               !status.ok()) {
        fail(ErrorCode::corrupt_data,
             "the catalog in {} is missing or damaged ({}); nothing was deleted; restore a backup",
             engine_->path, status.ToString());
    }
}

RowStore::~RowStore() = default;

class RowStore::Frozen final : public RowReader {
public:
    explicit Frozen(const RowStore& store) : store_(store), engine_(*store.engine_) {
        const auto lock = engine_.hold();
        const std::lock_guard listing(engine_.snapshots_mutex);
        engine_.snapshots.emplace(this, engine_.db->GetSnapshot());
    }
    ~Frozen() override {
        const std::shared_lock lock(engine_.mutex);
        const std::lock_guard listing(engine_.snapshots_mutex);
        if (const auto own = engine_.snapshots.extract(this))
            engine_.db->ReleaseSnapshot(own.mapped());
    }
    Frozen(const Frozen&) = delete;
    Frozen& operator=(const Frozen&) = delete;

    std::optional<std::string> get(std::string_view key) const override {
        return engine_.get(this, key, store_.rows_read_);
    }
    std::vector<Row> range(std::string_view from, std::string_view to,
                           std::size_t limit) const override {
        return engine_.range(this, from, to, limit, store_.rows_read_);
    }

private:
    const RowStore& store_;
    Engine& engine_;
};

std::optional<std::string> RowStore::get(std::string_view key) const {
    return engine_->get(nullptr, key, rows_read_);
}

std::vector<Row> RowStore::range(std::string_view from, std::string_view to,
                                 std::size_t limit) const {
    return engine_->range(nullptr, from, to, limit, rows_read_);
}

std::unique_ptr<RowReader> RowStore::freeze() const { return std::make_unique<Frozen>(*this); }

void RowStore::write(const WriteBatch& batch, Durability durability) {
    const auto lock = engine_->hold();
    if (!writable_) fail(ErrorCode::busy, "the catalog is recovering from a failure of the disk");

    rocksdb::WriteBatch rows(batch.bytes() + 16 * (batch.changes().size() + 1));
    for (const auto& [key, value] : batch.changes()) {
        rocksdb::ColumnFamilyHandle* family = engine_->family(key);
        const rocksdb::Status added =
            value ? rows.Put(family, key, *value) : rows.Delete(family, key);
        ensure(added.ok(), "a row fits in a batch");
    }
    rocksdb::WriteOptions options;
    options.sync = durability == Durability::synced;
    const std::uint64_t failed_before = engine_->activity.failed_syncs;
    const rocksdb::Status status = engine_->db->Write(options, &rows);
    logged_bytes_ += batch.bytes();
    if (status.ok()) return;

    writable_ = false;
    if (options.sync && engine_->activity.failed_syncs != failed_before) {
        fail(ErrorCode::commit_unknown,
             "the disk failed to sync, so the write may or may not have been stored: {}",
             status.ToString());
    }
    fail_to_write(status);
}

void RowStore::reopen() {
    reserve_.make_space(engine_->activity.failed_syncs > 0 ? log_bytes(folder_) : 0);
    const std::unique_lock lock(engine_->mutex);
    rocksdb::Status status = engine_->open(Engine::Mode::flush_log);
    // Keeping the log takes no room, but only flushing it repairs what a failed sync left.
    if (status.IsNoSpace() && engine_->activity.failed_syncs == 0) {
        status = engine_->open(Engine::Mode::keep_log);
    }
    if (!status.ok()) {
        engine_->open(Engine::Mode::read_only);
        fail_to_write(status);
    }
    engine_->activity.failed_syncs = 0;
    writable_ = true;
}

void RowStore::require_space(std::uint64_t bytes) const {
    const std::uint64_t unflushed = engine_->unflushed_bytes();
    const std::uint64_t compaction = engine_->compaction_bytes(unflushed);
    reserve_.plan_compaction(compaction);
    reserve_.require_space(bytes + unflushed + compaction);
}

void RowStore::adjust_reserve() {
    reserve_.plan_compaction(engine_->compaction_bytes(engine_->unflushed_bytes()));
    reserve_.adjust();
}

void RowStore::flush() {
    const auto lock = engine_->hold();
    logged_bytes_ = 0;
    const rocksdb::Status status = engine_->db->Flush({}, engine_->families);
    if (status.ok()) return;
    writable_ = false;
    fail_to_write(status);
}

void RowStore::compact() {
    flush();
    const auto lock = engine_->hold();
    rocksdb::CompactRangeOptions options;
    options.exclusive_manual_compaction = false;
    options.allow_write_stall = true;
    options.canceled = &compaction_cancelled_;
    for (rocksdb::ColumnFamilyHandle* family : engine_->families) {
        const std::vector<std::string> keys = compaction_stops(*engine_->db, family);
        const std::vector<rocksdb::Slice> stops(keys.begin(), keys.end());
        for (std::size_t step = 0; step <= stops.size() && !compaction_cancelled_; ++step) {
            const rocksdb::Status status =
                engine_->db->CompactRange(options, family, step > 0 ? &stops[step - 1] : nullptr,
                                          step < stops.size() ? &stops[step] : nullptr);
            // RocksDB declines a compaction that has no room, and is none the worse for it.
            if (status.ok() || status.IsIncomplete() || status.IsCompactionTooLarge()) continue;
            writable_ = false;
            fail_to_write(status);
        }
    }
}

std::uint64_t RowStore::file_bytes() const {
    return engine_->total(rocksdb::DB::Properties::kTotalSstFilesSize) + engine_->unflushed_bytes();
}

void RowStore::verify_tables() const {
    const auto lock = engine_->hold();
    rocksdb::Options options;
    options.env = engine_->env.get();
    std::vector<rocksdb::LiveFileMetaData> tables;
    engine_->db->GetLiveFilesMetaData(&tables);
    for (const rocksdb::LiveFileMetaData& table : tables) {
        check_job();
        const std::string path = engine_->path + table.name;
        rocksdb::SstFileReader reader(options);
        rocksdb::Status status = reader.Open(path);
        if (status.ok() && !keys::is_page(table.smallestkey)) status = reader.VerifyChecksum();
        // A compaction may have replaced the table since it was listed.
        if (folder_.files().size(path)) check_read(status);
    }
}

std::vector<LiveFile> RowStore::live_files() const {
    const auto lock = engine_->hold();
    FileSystem& files = folder_.files();
    rocksdb::DB& db = *engine_->db;

    std::vector<rocksdb::LiveFileStorageInfo> live;
    // Once the files are open, RocksDB may unlink them again.
    const bool paused = db.DisableFileDeletions().ok();
    const std::unique_ptr<rocksdb::DB, void (*)(rocksdb::DB*)> pause(paused ? &db : nullptr,
                                                                     resume_file_deletions);
    if (paused) {
        rocksdb::LiveFilesStorageInfoOptions options;
        options.wal_size_for_flush = UINT64_MAX;
        check_read(db.GetLiveFilesStorageInfo(options, &live));
    } else {
        // A catalog that is open for reading only does not change at all.
        for (const std::string& name : files.list(engine_->path)) {
            live.emplace_back().relative_filename = name;
            live.back().size = files.size(engine_->path + "/" + name).value_or(0);
        }
    }

    std::vector<LiveFile> copies;
    for (const rocksdb::LiveFileStorageInfo& info : live) {
        LiveFile& copy = copies.emplace_back();
        copy.name = fmt::format("{}/{}", Folder::catalog_folder, info.relative_filename);
        copy.size = info.size;
        copy.text = info.replacement_contents;
        if (paused && copy.text.empty())
            copy.text = engine_->activity.manifest_at(folder_.path(copy.name), copy.size);
        if (!copy.text.empty()) continue;
        copy.file = files.open(folder_.path(copy.name));
        if (!copy.file) throw Corruption(copy.name + " is missing");
    }
    return copies;
}

}  // namespace eindb::storage
