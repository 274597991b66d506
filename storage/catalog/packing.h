#pragma once

#include <optional>

#include "core/tensor/catalog.h"

namespace eindb::storage {

/// Appended rows that do not fill a band of tiles yet. They wait in row-major blocks, since adding
/// them to the tiles would write every tile of the band again.
struct Tail {
    Index first_row = 0;
    Shape cell;

    bool operator==(const Tail&) const = default;
};

/// How one state of a tensor is cut into blocks, and how new ones are compressed.
struct Packing {
    Chunking chunks{};
    Compression compression = Compression::automatic;
    /// What `chunks` came to; empty if sparse.
    Shape cell{};
    std::optional<Tail> tail{};
    /// Whether an earlier version had other tiles, which a reader might still count on.
    bool was_retiled = false;

    /// That of a new tensor, with these settings or else the defaults.
    static Packing of(const TensorType& type, const PutOptions& settings, Rows rows = Rows::fixed) {
        Packing packing{.compression = settings.compression.value_or(Compression::automatic)};
        if (type.layout == Layout::sparse) return packing;
        if (settings.chunks && settings.chunks->suits_rank(type.shape.size()))
            packing.chunks = *settings.chunks;
        packing.cell = packing.chunks.cell(type.dtype, type.shape, rows);
        return packing;
    }

    /// `settings`, with these where it has none.
    PutOptions under(PutOptions settings) const {
        if (!settings.chunks) settings.chunks = chunks;
        if (!settings.compression) settings.compression = compression;
        return settings;
    }

    bool has_settings_of(const Packing& other) const {
        return chunks == other.chunks && compression == other.compression;
    }
};

}  // namespace eindb::storage
