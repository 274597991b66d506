#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/graph/node.h"
#include "core/plan/plan.h"
#include "core/plan/schedule.h"
#include "core/tensor/chunking.h"
#include "core/tensor/stored_blocks.h"

namespace eindb {
namespace {

/// About the bytes of the tiles that `window` meets.
double bytes_in_tiles(DType dtype, const Shape& tile, const Region& window) {
    auto bytes = static_cast<double>(item_size(dtype));
    for (std::size_t axis = 0; axis < tile.size(); ++axis) {
        const Range& range = window[axis];
        const Index tiles =
            std::min(range.count, ceil_div(range.last() - range.start + 1, tile[axis]));
        bytes *= static_cast<double>(tiles) * static_cast<double>(tile[axis]);
    }
    return bytes;
}

/// Writes a schedule as numbered lines, such as "%2 = fused t0 = mul(%0, %1); tanh(t0) -> ...".
class Explainer {
public:
    explicit Explainer(Schedule schedule)
        : schedule_(std::move(schedule)), labels_(schedule_.steps.size(), "_") {}

    std::vector<std::string> lines() {
        std::vector<std::string> lines;
        for (std::size_t index = 0; index < schedule_.steps.size(); ++index) {
            const Step& step = schedule_.steps[index];
            if (!step.window || step.fused_into != index) continue;
            if (const auto value = constant_value(step.expr)) {
                labels_[index] = to_string(*value);
                continue;
            }
            labels_[index] = fmt::format("%{}", lines.size());
            lines.push_back(fmt::format("{} = {} -> {}{}", labels_[index], action(index),
                                        to_string(step.expr.type()), remarks(step)));
            add_storage_cost(step, labels_[index]);
        }
        lines.push_back(fmt::format("{} bytes of dense values to read", bytes_read_));
        if (stored_bytes_)
            lines.push_back(fmt::format("up to {} bytes to read from storage", *stored_bytes_));
        lines.insert(lines.end(), advice_.begin(), advice_.end());
        return lines;
    }

private:
    std::string action(std::size_t index) {
        const Step& step = schedule_.steps[index];
        if (step.expr.node().held()) return "read";
        if (step.fusion.size() < 2) return call(step);

        std::string text = "fused";
        for (std::size_t i = 0; i < step.fusion.size(); ++i) {
            const std::size_t member = step.fusion[i];
            if (member == index) return text + " " + call(step);
            labels_[member] = fmt::format("t{}", i);
            text += fmt::format(" {} = {};", labels_[member], call(schedule_.steps[member]));
        }
        return text;
    }

    std::string call(const Step& step) const {
        std::string arguments;
        for (const std::size_t input : step.inputs) {
            arguments += (arguments.empty() ? "" : ", ") + labels_[input];
        }
        return fmt::format("{}({})", step.expr.node().describe(), arguments);
    }

    std::string remarks(const Step& step) {
        std::string text;
        const Shape window = shape_of(*step.window);
        if (window != step.expr.shape()) text += fmt::format(", only {} of it", to_string(window));
        if (step.held) text += ", computed once and held";
        if (step.piece > 0) text += fmt::format(", {} at a time as it is read", step.piece);
        if (step.expr.node().held() && !step.expr.is_sparse()) {
            text += fmt::format(", {} bytes", step.footprint);
            bytes_read_ += static_cast<std::uint64_t>(step.footprint);
        }
        return text;
    }

    void add_storage_cost(const Step& step, const std::string& label) {
        constexpr Index least_waste = Index{4} << 20U;
        constexpr Index tolerable_factor = 32;
        const auto* stored = dynamic_cast<const StoredBlocks*>(step.expr.node().held().get());
        if (stored == nullptr) return;
        const StoredBlocks::Cost cost =
            stored->cost_of_reading(*step.window, [](Index) { return false; });
        stored_bytes_ = stored_bytes_.value_or(0) + cost.stored_bytes;

        const Shape tile =
            tile_for_window(stored->dtype(), stored->shape(), shape_of(*step.window));
        const bool would_help = 4 * bytes_in_tiles(stored->dtype(), tile, *step.window) <
                                static_cast<double>(cost.value_bytes);
        if (cost.value_bytes < least_waste ||
            cost.value_bytes / tolerable_factor < step.footprint || !would_help)
            return;
        advice_.push_back(
            fmt::format("{} needs {} bytes, but its blocks hold {}; tiles would help: rechunk it "
                        "with chunks={} "
                        "for reads like this one, or with chunks=auto for reads in every direction",
                        label, step.footprint, cost.value_bytes, fmt::join(tile, ",")));
    }

    Schedule schedule_;
    std::vector<std::string> labels_;
    std::uint64_t bytes_read_ = 0;
    std::optional<Index> stored_bytes_;
    std::vector<std::string> advice_;
};

}  // namespace

std::vector<std::string> explain(const std::vector<Expr>& results) {
    RewrittenGraph graph = rewrite(results);
    std::vector<std::string> lines;
    lines.reserve(graph.rules_applied.size());
    for (const auto& [name, times] : graph.rules_applied) {
        lines.push_back(fmt::format("rule '{}' applied{}", name,
                                    times > 1 ? fmt::format(" {} times", times) : ""));
    }
    for (std::string& line : Explainer(make_schedule(std::move(graph), false)).lines())
        lines.push_back(std::move(line));
    return lines;
}

}  // namespace eindb
