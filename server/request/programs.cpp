#include "server/request/programs.h"

#include <utility>

#include "core/base/job.h"
#include "core/base/settings.h"

namespace eindb::server {
namespace {

/// A tree takes some tens of times the bytes of its source, so this keeps the trees to a few
/// hundredths of the memory.
constexpr std::size_t memory_per_source_byte = 2048;

std::string program_key(std::string_view name) { return fmt::format("program/{}", name); }

}  // namespace

std::vector<std::string> Programs::names(storage::Transaction& transaction) {
    const std::string prefix = program_key("");
    std::vector<std::string> found = transaction.document_keys(prefix);
    for (std::string& key : found) key.erase(0, prefix.size());
    return found;
}

std::optional<std::string> Programs::source(storage::Transaction& transaction,
                                            std::string_view name) {
    return transaction.document(program_key(name));
}

void Programs::store(storage::Transaction& transaction, std::string_view name,
                     std::optional<std::string_view> source) {
    transaction.put_document(program_key(name), source);
}

std::shared_ptr<const Programs::Entry> Programs::find(storage::Transaction& transaction,
                                                      std::string_view name) {
    std::optional<std::string> text = source(transaction, name);
    return text ? parse(name, std::move(*text)) : nullptr;
}

std::shared_ptr<const Programs::Entry> Programs::parse(std::string_view name, std::string source) {
    {
        const std::lock_guard lock(mutex_);
        const auto known = parsed_.find(name);
        if (known != parsed_.end() && known->second->source == source) return known->second;
    }
    if (source.size() > max_source_bytes) {
        fail(ErrorCode::too_large,
             "a stored program may have {} bytes, and this has {}; store its data as tensors",
             max_source_bytes, source.size());
    }
    // The tree outlives the request, so its memory is not that request's.
    const Job::Scope no_job(nullptr);
    language::StoredProgram parsed(source, limits_);
    auto entry = std::make_shared<const Entry>(Entry{std::move(source), std::move(parsed)});

    const std::lock_guard lock(mutex_);
    ++parse_count_;
    if (source_bytes_ > settings().memory_bytes / memory_per_source_byte) {
        parsed_.clear();
        source_bytes_ = 0;
    }
    source_bytes_ += entry->source.size();
    parsed_.insert_or_assign(std::string(name), entry);
    return entry;
}

std::size_t Programs::parse_count() const {
    const std::lock_guard lock(mutex_);
    return parse_count_;
}

}  // namespace eindb::server
