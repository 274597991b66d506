#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/catalog.h"

namespace eindb::tinychain {

/// One transaction's view of the database: its tensors, and the texts that define services. In a
/// read-only one, every write throws `forbidden`.
class Backend {
public:
    virtual Catalog& catalog() = 0;

    virtual std::optional<std::string> document(std::string_view key) = 0;
    /// In order.
    virtual std::vector<std::string> document_keys(std::string_view prefix) = 0;
    virtual void put_document(std::string_view key, std::string_view text) = 0;

    /// An entry of `/service` has the rights of the tensors under it, whose names start with
    /// `prefix`. The first says whether any of those may be read; the others throw `forbidden`.
    virtual bool may_read_some(std::string_view prefix) = 0;
    virtual void require_read(std::string_view prefix) = 0;
    virtual void require_write(std::string_view prefix) = 0;

protected:
    ~Backend() = default;
};

/// A backend over any catalog that also has those three calls for documents, and `rights`.
template <class Transaction>
class BackendOver final : public Backend {
public:
    explicit BackendOver(Transaction& transaction) : transaction_(&transaction) {}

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

    bool may_read_some(std::string_view prefix) override {
        return !transaction_->rights().readable_under(prefix).empty();
    }
    void require_read(std::string_view prefix) override {
        transaction_->rights().require_read(prefix);
    }
    void require_write(std::string_view prefix) override {
        transaction_->rights().require_write(prefix);
    }

private:
    Transaction* transaction_;
};

}  // namespace eindb::tinychain
