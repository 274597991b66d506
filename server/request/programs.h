#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/language/stored_program.h"
#include "storage/transactions/transaction.h"

namespace eindb::server {

/// The stored programs: their sources are documents of the database, and this keeps them parsed.
/// Any thread may call it.
class Programs {
public:
    static constexpr std::size_t max_source_bytes = std::size_t{256} << 10U;

    struct Entry {
        std::string source;
        language::StoredProgram parsed;
    };

    explicit Programs(const language::Limits& limits) : limits_(limits) {}

    /// In order.
    static std::vector<std::string> names(storage::Transaction& transaction);
    static std::optional<std::string> source(storage::Transaction& transaction,
                                             std::string_view name);
    /// No source removes the program.
    static void store(storage::Transaction& transaction, std::string_view name,
                      std::optional<std::string_view> source);

    /// The program as `transaction` sees it, or null.
    std::shared_ptr<const Entry> find(storage::Transaction& transaction, std::string_view name);
    /// Parses `source`, unless that is what `name` stood for the last time. Throws `syntax_error`
    /// or `too_large`.
    std::shared_ptr<const Entry> parse(std::string_view name, std::string source);

    /// How often a source was parsed.
    std::size_t parse_count() const;

private:
    language::Limits limits_;
    mutable std::mutex mutex_;
    std::map<std::string, std::shared_ptr<const Entry>, std::less<>> parsed_;
    /// Of all that were parsed since `parsed_` was last emptied.
    std::size_t source_bytes_ = 0;
    std::size_t parse_count_ = 0;
};

}  // namespace eindb::server
