#include "core/exec/sparse/sort/runs.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/parallel.h"

namespace eindb::sparse {

void SpilledRuns::add(const RecordFormat& format, const std::vector<Records>& run) {
    if (run.empty()) return;
    Index count = 0;
    for (const Records& chunk : run) count += chunk.count;
    Run added{format, pool_.allocate(format.bytes_for(count))};
    append(added, run);
    runs_.push_back(std::move(added));
}

void SpilledRuns::append(Run& run, const std::vector<Records>& chunks) {
    for (const Records& chunk : chunks) {
        run.records.write(run.format.bytes_for(run.unread),
                          {chunk.bytes.get(), run.format.bytes_for(chunk.count)});
        run.unread += chunk.count;
    }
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

std::vector<Records> SpilledRuns::take_stretch(std::vector<Run>& runs, const RecordFormat& format,
                                               Index count) {
    std::erase_if(runs, [](const Run& run) { return run.unread == 0 && run.head.count == 0; });
    if (runs.empty()) return {};
    const Index share = ceil_div(count, std::ssize(runs));
    parallel_for(std::ssize(runs), [&](Index i) { refill(runs[i], format, share); });

    // Nothing unread comes before the least of the heads' last coordinates.
    std::size_t limiting = 0;
    std::optional<Coordinate> bound;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        if (runs[i].unread == 0) continue;
        Coordinate last = format.coordinate(runs[i].head, runs[i].head.count - 1);
        if (bound && *bound <= last) continue;
        bound = std::move(last);
        limiting = i;
    }

    std::vector<Records> stretch;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        Records& head = runs[i].head;
        // The limiting run may repeat the bound further on, and later runs' repeats must wait.
        const Index taken = !bound          ? head.count
                            : i <= limiting ? format.count_through(head, *bound)
                                            : format.count_before(head, *bound);
        stretch.push_back(format.slice(head, 0, taken));
        head = format.slice(head, taken, head.count - taken);
    }
    return stretch;
}

void SpilledRuns::merge_groups(Index group, const RecordFormat& format, Index count) {
    std::vector<Run> all = std::exchange(runs_, {});
    // The old file goes with the last of its runs.
    pool_ = BufferPool(BufferPool::Residence::never);
    for (auto next = all.begin(); next != all.end();) {
        std::vector<Run> members;
        Index total = 0;
        for (; next != all.end() && std::ssize(members) < group; ++next) {
            total += next->unread + next->head.count;
            members.push_back(std::move(*next));
        }
        Run merged{format, pool_.allocate(format.bytes_for(total))};
        while (merged.unread < total)
            append(merged, radix_sort(format, take_stretch(members, format, count)));
        runs_.push_back(std::move(merged));
    }
}

std::vector<Records> SpilledRuns::next_stretch(const RecordFormat& format, Index count) {
    // A stretch visits every run, and may yield only one run's share of `count`. With more runs
    // than the root of that, the visits would outnumber the records.
    const Index most = std::max<Index>(16, std::lround(std::sqrt(count)));
    while (std::ssize(runs_) > most) merge_groups(most, format, count);
    return take_stretch(runs_, format, count);
}

}  // namespace eindb::sparse
