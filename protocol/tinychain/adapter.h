#pragma once

// TinyChain's tensor protocol, as its 0.17 client speaks it, translated onto the engine's graph.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/tensor/catalog.h"
#include "protocol/formats/bytes.h"

namespace eindb::tinychain {

enum class Verb : std::uint8_t { get, put, post };

/// One transaction's view of the database: its tensors, and the texts that define services. In a
/// read-only one, every write throws `forbidden`.
class Store {
public:
    virtual Catalog& catalog() = 0;

    virtual std::optional<std::string> document(std::string_view key) = 0;
    /// In order.
    virtual std::vector<std::string> document_keys(std::string_view prefix) = 0;
    virtual void put_document(std::string_view key, std::string_view text) = 0;

protected:
    ~Store() = default;
};

/// A store over any catalog that also has those three calls for documents.
template <class Transaction>
class StoreOver final : public Store {
public:
    explicit StoreOver(Transaction& transaction) : transaction_(&transaction) {}

    Catalog& catalog() override { return *transaction_; }

    std::optional<std::string> document(std::string_view key) override {
        return transaction_->document(key);
    }
    std::vector<std::string> document_keys(std::string_view prefix) override {
        return transaction_->document_keys(prefix);
    }
    void put_document(std::string_view key, std::string_view text) override {
        transaction_->put_document(key, text);
    }

private:
    Transaction* transaction_;
};

struct Reply {
    /// JSON. Its tensors are still lazy, and read through the store's transaction.
    StreamPtr content;
    /// Whether it can hold a value that is an error to send, and so must be computed whole before
    /// the status goes out.
    bool may_refuse = false;
};

struct Invocation;

/// A parsed request. It is immutable, and can be run again after a conflict.
class Request {
public:
    /// `key` is JSON, and so is `body` unless the verb is GET. Throws `bad_request` or `too_large`.
    Request(Verb verb, std::string path, const std::optional<std::string>& key, std::string body);

    /// Whether its writes must be discarded.
    bool is_hypothetical() const;

    /// `seed` decides every random tensor. Time is bounded by the current `Job`.
    Reply run(Store& store, std::uint64_t seed) const;

private:
    std::string path_;
    std::string body_;
    std::shared_ptr<const Invocation> invocation_;
};

/// `{"<kind>": "<message>"}`.
std::string error_json(const Error& error);

}  // namespace eindb::tinychain
