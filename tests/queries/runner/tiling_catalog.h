#pragma once

#include "core/tensor/catalog.h"

namespace eindb::test {

/// Passes everything on, but stores dense tensors in small tiles unless told otherwise.
class TilingCatalog final : public Catalog {
public:
    explicit TilingCatalog(Catalog& real) : real_(real) {}

    TensorInfo put(std::string_view name, const TensorPtr& values,
                   const PutOptions& options) override {
        return real_.put(name, values, tiled(values->type(), options));
    }
    TensorInfo create_zeros(std::string_view name, const TensorType& type,
                            const PutOptions& options) override {
        return real_.create_zeros(name, type, tiled(type, options));
    }
    TensorInfo append(std::string_view name, const TensorPtr& rows,
                      const PutOptions& options) override {
        return real_.append(name, rows, tiled(rows->type(), options));
    }

    std::optional<TensorInfo> find(std::string_view name) override { return real_.find(name); }
    TensorPtr read(std::string_view name, const When& when) override {
        return real_.read(name, when);
    }
    TensorInfo info(std::string_view name, const When& when) override {
        return real_.info(name, when);
    }
    std::vector<std::string> names(std::string_view prefix) override { return real_.names(prefix); }
    void write(std::string_view name, const Region& region, const TensorPtr& values,
               WriteOp op) override {
        real_.write(name, region, values, op);
    }
    void write_entries(std::string_view name, EntryCursor& entries, WriteOp op) override {
        real_.write_entries(name, entries, op);
    }
    TensorInfo rechunk(std::string_view name, const PutOptions& options) override {
        return real_.rechunk(name, options);
    }
    void rename(std::string_view from, std::string_view to) override { real_.rename(from, to); }
    void drop(std::string_view name, bool force) override { real_.drop(name, force); }

private:
    static PutOptions tiled(const TensorType& type, PutOptions options) {
        if (options.chunks || type.layout == Layout::sparse) return options;
        Shape extents = type.shape;
        for (Index& extent : extents) extent = std::clamp<Index>(extent / 3, 2, 100);
        options.chunks = Chunking::of_extents(extents);
        options.compression = Compression::max;
        return options;
    }

    Catalog& real_;
};

}  // namespace eindb::test
