#pragma once

#include <cstddef>
#include <cstdint>

#include "core/memory/reservation.h"
#include "protocol/language/runtime/database.h"
#include "protocol/language/runtime/scopes.h"

namespace eindb::language {

/// Keeps a program's lists, strings and graph within its memory limit. As a garbage collector
/// does, it counts what is made, and only now and then measures what is still alive.
class Budget {
public:
    /// What is computed inside one is dead at its end, unless a local has it.
    class Frame {
    public:
        explicit Frame(Budget& budget) : budget_(&budget), mark_(budget.temporaries_) {}
        ~Frame() {
            budget_->made_ += budget_->temporaries_ - mark_;
            budget_->temporaries_ = mark_;
        }
        Frame(const Frame&) = delete;
        Frame& operator=(const Frame&) = delete;

    private:
        Budget* budget_;
        std::size_t mark_;
    };

    Budget(Scopes& scopes, const DatabaseContext& context) : scopes_(&scopes), context_(&context) {}

    /// Taken before evaluating a term, for `keep`.
    std::size_t mark() const { return temporaries_; }

    /// These throw `too_large`. `result` is all that is left of what was computed since `mark`.
    void keep(std::size_t mark, const Value& result);
    void add_temporary(std::size_t bytes);
    void measure_if_due(const Value& newest = {});

    void add_to_locals(std::size_t bytes) { made_ += bytes; }

private:
    static constexpr std::size_t unreserved_bytes = std::size_t{1} << 20U;

    Scopes* scopes_;
    const DatabaseContext* context_;
    /// Bytes in the values that expressions under way are holding.
    std::size_t temporaries_ = 0;
    /// At most what the locals hold: their last measure, and all that was made since.
    std::size_t made_ = 0;
    std::size_t allowance_ = unreserved_bytes;
    std::uint64_t newest_serial_ = 0;
    Reservation reservation_;
};

}  // namespace eindb::language
