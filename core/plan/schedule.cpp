#include "core/plan/schedule.h"

#include <algorithm>
#include <limits>

#include "core/base/settings.h"
#include "core/graph/node.h"
#include "core/tensor/grain.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// Reads recurse through the steps, and each level keeps a box or two in memory.
constexpr int max_read_depth = 24;
constexpr std::size_t max_fused_steps = 128;
constexpr std::size_t max_fused_operands = 24;
/// What is held in pieces adds to the depth of its consumers' reads.
constexpr int max_depth_in_pieces = max_read_depth / 3;
/// Fewer blocks are still in the processor's shared cache when a second pass comes.
constexpr Index least_blocks_in_pieces = 64;

bool is_fusable(const Step& step) {
    return !step.inputs.empty() && !step.expr.is_sparse() && step.expr.node().kernel() != nullptr;
}

Index window_bytes(const Step& step) {
    return try_byte_count(step.expr.dtype(), shape_of(*step.window))
        .value_or(std::numeric_limits<Index>::max());
}

/// The work for each element above which keeping a result beats computing it again. That rises as
/// the result outgrows the processor's cache, and then memory.
int work_worth_holding(const Step& step, bool many_times) {
    if (step.expr.is_sparse()) return 1;
    // Only a sparse consumer can use so vast a result, and it reads few of the cells.
    if (cell_count(shape_of(*step.window)) > static_cast<double>(settings().max_dense_elements)) {
        return std::numeric_limits<int>::max();
    }
    const Index bytes = window_bytes(step);
    if (bytes <= 4 * settings().block_bytes) return 1;
    if (static_cast<std::size_t>(bytes) > Reservation::capacity() / 2) return Node::costly / 4;
    return many_times ? 1 : 12;
}

/// If the step reduces the trailing axes of its input, how many of its results take one box of
/// that. It is 0 for any other step, and for rows so short that a piece would be slower than a
/// pass.
Index rows_reduced_in_a_box(const Step& step) {
    constexpr Index shortest_row = 16;
    const Node& node = step.expr.node();
    if (step.inputs.size() != 1 || node.inputs()[0].is_sparse()) return 0;
    const Expr& input = node.inputs()[0];
    if (step.expr.rank() == 0 || step.expr.rank() >= input.rank()) return 0;
    const Region first(step.expr.rank(), Range{0, 1});
    Region row = whole(input.shape());
    std::ranges::copy(first, row.begin());
    const Index length = try_element_count(shape_of(row)).value_or(0);
    if (length < shortest_row || node.demand(0, first) != row) return 0;
    return box_elements(input.dtype()) / length;
}

class Scheduler {
public:
    Scheduler(RewrittenGraph graph, bool hold_results) {
        make_steps(std::move(graph));
        for (const std::size_t result : schedule_.results) {
            Step& step = schedule_.steps[result];
            demand(step, whole(step.expr.shape()));
            step.held = hold_results && !step.expr.node().held();
            notes_[result].fuses_into = result;
        }
        for (std::size_t index = notes_.size(); index-- > 0;) look_upstream(index);
        for (std::size_t index = 0; index < notes_.size(); ++index) decide_holding(index);
    }

    Schedule take() { return std::move(schedule_); }

private:
    struct Notes {
        /// The fused loop that all consumers so far are in; the step itself if there is none.
        std::optional<std::size_t> fuses_into;
        std::size_t fused_operands = 1;
        bool read_twice = false;
        bool read_many_times = false;
        /// Since the nearest held values upstream.
        int work = 0;
        int depth = 0;
        /// Whether it comes from a large tensor that is read for something else too.
        bool shares_source = false;
        /// If it comes from reductions of rows, and little other work: the results for one box.
        Index rows_in_a_box = 0;
    };

    void make_steps(RewrittenGraph graph) {
        std::vector<Step>& steps = schedule_.steps;
        steps.reserve(graph.vertices.size());
        for (RewrittenGraph::Vertex& vertex : graph.vertices) {
            for (const std::size_t input : vertex.inputs) ++steps[input].uses;
            steps.push_back({std::move(vertex)});
            steps.back().fused_into = steps.size() - 1;
        }
        schedule_.results = std::move(graph.results);
        for (const std::size_t result : schedule_.results) ++steps[result].uses;
        notes_.resize(steps.size());
    }

    static void demand(Step& step, Region region) {
        if (is_empty(region)) return;
        step.window = step.window ? hull(*step.window, region) : std::move(region);
    }

    /// Settles a step whose consumers have all been seen, and tells its inputs what it needs.
    void look_upstream(std::size_t index) {
        Step& step = schedule_.steps[index];
        if (!step.window) return;
        if (is_fusable(step)) join_fusion(index);
        Notes& own = notes_[index];
        if (step.fused_into == index) own.read_twice |= step.uses > 1;

        const Node& node = step.expr.node();
        // Sparse operations reorder whole operands, whatever part of the result is read.
        const bool reads_all =
            step.expr.is_sparse() || std::ranges::any_of(node.inputs(), &Expr::is_sparse);
        for (std::size_t i = 0; i < step.inputs.size(); ++i) {
            const std::size_t input = step.inputs[i];
            demand(schedule_.steps[input],
                   reads_all ? whole(node.inputs()[i].shape()) : node.demand(i, *step.window));

            Notes& theirs = notes_[input];
            const bool same_loop =
                is_fusable(step) && theirs.fuses_into.value_or(step.fused_into) == step.fused_into;
            theirs.fuses_into = same_loop ? step.fused_into : input;
            theirs.read_many_times |= node.rereads(i);
            // A view is not worth holding, so the question passes to what it views.
            if (node.cost() == 0 && !step.held && step.fused_into == index) {
                theirs.read_twice |= own.read_twice;
                theirs.read_many_times |= own.read_many_times;
            }
        }
    }

    void join_fusion(std::size_t index) {
        Step& step = schedule_.steps[index];
        const std::size_t root = *notes_[index].fuses_into;
        const std::size_t operands = notes_[root].fused_operands + step.inputs.size() - 1;
        if (schedule_.steps[root].fusion.size() < max_fused_steps &&
            operands <= max_fused_operands) {
            step.fused_into = root;
            notes_[root].fused_operands = operands;
        }
        auto& fusion = schedule_.steps[step.fused_into].fusion;
        fusion.insert(fusion.begin(), index);
    }

    void decide_holding(std::size_t index) {
        Step& step = schedule_.steps[index];
        if (!step.window) return;
        const Node& node = step.expr.node();
        Notes& own = notes_[index];
        if (!node.held() && step.fused_into == index) {
            const std::vector<std::size_t> sources = sources_of(index);
            add_up_work(index, sources);
            trace_rows(index, sources);
            const bool is_reused = (own.read_twice || own.read_many_times) && node.cost() > 0;
            const bool is_deep = own.depth > max_read_depth * (node.cost() > 0 ? 1 : 2);
            step.held |= is_deep || (own.read_many_times && is_thin_view(step.expr));
            if (!step.held && is_reused &&
                own.work >= work_worth_holding(step, own.read_many_times)) {
                step.held = true;
                if (own.depth <= max_depth_in_pieces) step.piece = own.rows_in_a_box;
            }
        }
        if (!step.held && !node.held()) return;
        step.footprint = constant_value(step.expr) ? 0 : window_bytes(step);
        own.work = 0;
        if (step.piece == 0) own = {};
    }

    /// The steps that a step reads, or its fused loop does.
    std::vector<std::size_t> sources_of(std::size_t index) const {
        const Step& step = schedule_.steps[index];
        std::vector<std::size_t> sources;
        for (const std::size_t member : step.fusion.empty() ? std::vector{index} : step.fusion) {
            for (const std::size_t input : schedule_.steps[member].inputs) {
                if (schedule_.steps[input].fused_into != index) sources.push_back(input);
            }
        }
        std::ranges::sort(sources);
        sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
        return sources;
    }

    void add_up_work(std::size_t index, const std::vector<std::size_t>& sources) {
        Step& step = schedule_.steps[index];
        Notes& own = notes_[index];
        if (step.fusion.empty()) own.work = step.expr.node().cost();
        for (const std::size_t member : step.fusion)
            own.work += schedule_.steps[member].expr.node().cost();
        for (const std::size_t source : sources) {
            own.work = std::min(own.work + notes_[source].work, Node::costly);
            own.depth = std::max(own.depth, notes_[source].depth + 1);
            step.footprint = std::max(step.footprint, schedule_.steps[source].footprint);
        }
    }

    /// Finds reductions of rows that are read again, and follows them through views and loops.
    void trace_rows(std::size_t index, const std::vector<std::size_t>& sources) {
        const Step& step = schedule_.steps[index];
        Notes& own = notes_[index];
        const bool keeps_rows = !step.fusion.empty() || step.expr.node().cost() == 0;
        Index rows = 0;
        for (const std::size_t source : sources) {
            const Step& input = schedule_.steps[source];
            const Notes& theirs = notes_[source];
            const bool is_large =
                input.footprint / settings().block_bytes >= least_blocks_in_pieces;
            own.shares_source |= theirs.shares_source || (is_large && input.uses > 1);
            if (theirs.work >= Node::costly && theirs.rows_in_a_box == 0) return;
            if (keeps_rows && theirs.rows_in_a_box > rows &&
                cell_count(input.expr.shape()) == cell_count(step.expr.shape()))
                rows = theirs.rows_in_a_box;
        }
        if (!own.shares_source || step.expr.is_sparse()) return;
        if (shape_of(*step.window) != step.expr.shape()) return;
        own.rows_in_a_box = keeps_rows ? rows : rows_reduced_in_a_box(step);
    }

    Schedule schedule_;
    std::vector<Notes> notes_;
};

}  // namespace

bool is_thin_view(const Expr& x) {
    const Node& node = x.node();
    if (node.cost() != 0 || node.inputs().size() != 1 || node.inputs()[0].is_sparse()) return false;
    constexpr Index vast = std::numeric_limits<Index>::max();
    return try_byte_count(x.dtype(), x.shape()).value_or(vast) <= 4 * settings().block_bytes &&
           !stays_cached(try_byte_count(x.dtype(), node.inputs()[0].shape()).value_or(vast));
}

Schedule make_schedule(RewrittenGraph graph, bool hold_results) {
    return Scheduler(std::move(graph), hold_results).take();
}

}  // namespace eindb
