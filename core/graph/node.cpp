#include "core/graph/node.h"

#include <algorithm>
#include <atomic>
#include <iterator>

#include "core/base/error.h"

namespace eindb {
namespace {

std::atomic<std::uint64_t> last_serial = 0;

}  // namespace

Node::Node(TensorType type, std::vector<Expr> inputs, Elements elements)
    : type_(std::move(type)), inputs_(std::move(inputs)), serial_(++last_serial) {
    validate_shape(type_.shape);
    check_layout(type_);
    if (elements == Elements::any) return;
    for (const Expr& input : inputs_) require_numeric(input.dtype());
    require_numeric(type_.dtype);
}

Node::~Node() {
    // Destroying a long chain by recursion would overflow the stack.
    std::vector<Expr> pending = std::move(inputs_);
    while (!pending.empty()) {
        const Expr input = std::move(pending.back());
        pending.pop_back();
        if (input.node_.use_count() == 1) {
            std::ranges::move(input.node().inputs_, std::back_inserter(pending));
            input.node().inputs_.clear();
        }
    }
}

void Node::sever() const {
    ensure(held_ != nullptr, "only a held node is severed");
    severed_ |= !inputs_.empty();
    inputs_.clear();
}

Region Node::demand(std::size_t input, const Region& /*window*/) const {
    return whole(inputs_[input].shape());
}

std::optional<Expr> Node::vjp(std::size_t /*input*/, const Expr& /*self*/,
                              const Expr& /*grad*/) const {
    fail(ErrorCode::type_error, "{} has no gradient", describe());
}

}  // namespace eindb
