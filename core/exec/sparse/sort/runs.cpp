#include "core/exec/sparse/sort/runs.h"

#include <algorithm>

#include "core/base/parallel.h"

namespace eindb::sparse {

void SpilledRuns::add(const RecordFormat& format, const std::vector<Records>& run) {
    if (run.empty()) return;
    Index count = 0;
    for (const Records& chunk : run) count += chunk.count;
    Run added{format, pool_.allocate(format.bytes_for(count))};
    for (const Records& chunk : run) {
        added.records.write(format.bytes_for(added.unread),
                            {chunk.bytes.get(), format.bytes_for(chunk.count)});
        added.unread += chunk.count;
    }
    runs_.push_back(std::move(added));
}

/// Topping every run up, not only the emptied one, lets each stretch take most of what was read.
void SpilledRuns::refill(Run& run, const RecordFormat& format, Index count) {
    const Index wanted = std::min(count - run.head.count, run.unread);
    if (wanted <= 0 || run.head.count > count / 2) return;
    Records read = run.format.allocate(wanted);
    run.records.read(run.records.size() - run.format.bytes_for(run.unread),
                     {read.bytes.get(), run.format.bytes_for(wanted)});
    run.unread -= wanted;
    if (run.format != format) read = format.pack(run.format.unpack(read));

    Records head = format.allocate(run.head.count + wanted);
    std::byte* end =
        std::copy_n(run.head.bytes.get(), format.bytes_for(run.head.count), head.bytes.get());
    std::copy_n(read.bytes.get(), format.bytes_for(wanted), end);
    run.head = std::move(head);
}

std::vector<Records> SpilledRuns::next_stretch(const RecordFormat& format, Index count) {
    std::erase_if(runs_, [](const Run& run) { return run.unread == 0 && run.head.count == 0; });
    if (runs_.empty()) return {};
    const Index share = ceil_div(count, std::ssize(runs_));
    parallel_for(std::ssize(runs_), [&](Index i) { refill(runs_[i], format, share); });

    // Nothing unread comes before the least of the heads' last coordinates.
    std::size_t limiting = 0;
    std::optional<Coordinate> bound;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
        if (runs_[i].unread == 0) continue;
        Coordinate last = format.coordinate(runs_[i].head, runs_[i].head.count - 1);
        if (bound && *bound <= last) continue;
        bound = std::move(last);
        limiting = i;
    }

    std::vector<Records> stretch;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
        Records& head = runs_[i].head;
        // The limiting run may repeat the bound further on, and later runs' repeats must wait.
        const Index taken = !bound          ? head.count
                            : i <= limiting ? format.count_through(head, *bound)
                                            : format.count_before(head, *bound);
        stretch.push_back(format.slice(head, 0, taken));
        head = format.slice(head, taken, head.count - taken);
    }
    return stretch;
}

}  // namespace eindb::sparse
