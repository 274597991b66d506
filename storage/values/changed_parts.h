#pragma once

// Walking dense states side by side, through only the blocks in which they may differ.

#include <map>
#include <string>
#include <vector>

#include "core/base/parallel.h"
#include "core/base/progress.h"
#include "storage/values/stored_tensor.h"

namespace eindb::storage {

/// Parts of the blocks of one state, which guides the walk. They do not overlap.
class ChangedParts {
public:
    /// A block's key, and a region of the tensor that lies in that block.
    using Part = std::map<std::string, Region>::value_type;

    /// `guide` must outlive this.
    explicit ChangedParts(const Content& guide) : guide_(guide), zones_(guide.zones()) {}

    /// Adds all of `window` in which `a` and `b` may differ.
    void add(const Content& a, const Content& b, const Region& window);
    Index size() const { return std::ssize(parts_); }

    /// The values of `content` in `dtype`, with zeros below them, made cheap to read by parts.
    DensePtr values(const Blobs& blobs, const Content& content, DType dtype) const;

    /// Runs `compute` on the parts in parallel, and gives each part and its result to `take` in
    /// order, until that returns false.
    template <class Compute, class Take>
    void for_each(Compute compute, Take take) const {
        const CountedLoop loop(size());
        for (auto next = parts_.begin(); next != parts_.end();) {
            std::vector<const Part*> round;
            for (; next != parts_.end() && std::ssize(round) < 16 * thread_count(); ++next)
                round.push_back(&*next);
            std::vector<decltype(compute(*round[0]))> results(round.size());
            parallel_for(std::ssize(round), [&](Index i) {
                const CountedLoop::Step step(loop);
                results[i] = compute(*round[i]);
            });
            for (std::size_t i = 0; i < round.size(); ++i) {
                if (!take(*round[i], results[i])) return;
            }
        }
    }

private:
    const Content& guide_;
    Zones zones_;
    std::map<std::string, Region> parts_;
};

}  // namespace eindb::storage
