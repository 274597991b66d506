#include "protocol/language/python/sequence.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/base/utf8.h"
#include "core/plan/plan.h"
#include "core/value/labels.h"
#include "protocol/language/python/numbers.h"
#include "protocol/language/python/operators.h"

namespace eindb::language {

Sequence::Sequence(Value source) : source_(with_python_text(std::move(source))) {
    const auto* x = source_.get<Expr>();
    if (x != nullptr && x->rank() > 0) {
        size_ = x->shape()[0];
        // The items of a vector of strings are computed one by one.
        if (x->rank() == 1 && is_string(x->dtype())) hold({*x});
    } else if (const auto* list = source_.get<List>()) {
        size_ = std::ssize(*list->items);
    } else if (const auto* dict = source_.get<Dict>()) {
        size_ = std::ssize(*dict->members);
    } else if (const auto* text = source_.get<std::string>()) {
        for (std::size_t i = 0; i < text->size(); ++i) {
            if (starts_character((*text)[i])) offsets_.push_back(i);
        }
        size_ = std::ssize(offsets_);
        offsets_.push_back(text->size());
    } else {
        fail(ErrorCode::type_error, "cannot iterate over {}", source_.describe());
    }
}

Sequence Sequence::range(const Arguments& arguments) {
    const std::vector<Value>& bounds = arguments.positional;
    if (bounds.empty() || bounds.size() > 3 || !arguments.keywords.empty()) {
        fail(ErrorCode::type_error, "range: expected (stop), (start, stop) or (start, stop, step)");
    }
    const Index start = bounds.size() > 1 ? bounds[0].to_index() : 0;
    const Index stop = bounds[bounds.size() > 1 ? 1 : 0].to_index();
    const Index step = bounds.size() > 2 ? bounds[2].to_index() : 1;
    if (step == 0) fail(ErrorCode::bad_request, "range: the step must not be 0");
    const Integer size = (Integer{stop} - start + step - (step > 0 ? 1 : -1)) / step;
    const Integer most = std::numeric_limits<Index>::max();
    return {start, step, static_cast<Index>(std::clamp<Integer>(size, 0, most))};
}

Value Sequence::at(Index position) const {
    const auto i = static_cast<std::size_t>(position);
    if (source_.get<Expr>() != nullptr)
        return with_python_text(indexed(source_, {Subscript(position)}, {}));
    if (const auto* list = source_.get<List>()) return (*list->items)[i];
    if (const auto* dict = source_.get<Dict>()) return dict->key(i);
    if (const auto* text = source_.get<std::string>()) {
        return text->substr(offsets_[i], offsets_[i + 1] - offsets_[i]);
    }
    return integer_value(start_ + Integer{step_} * position);
}

std::vector<Value> Sequence::items(const Context& context) const {
    const auto length = static_cast<std::size_t>(size_);
    context.check_length(length);
    const std::size_t item_bytes = source_.get<Expr>() != nullptr ? node_bytes : sizeof(Value);
    context.check_memory(saturating_product(length, item_bytes));
    std::vector<Value> items;
    items.reserve(length);
    for (Index position = 0; position < size_; ++position) items.push_back(at(position));
    return items;
}

Value list_like(const List& model, std::vector<Value> items) {
    return model.is_tuple ? Value::tuple(std::move(items)) : Value::list(std::move(items));
}

void extend_list(List& list, const Value& items, const Context& context) {
    context.check_memory(list.bulk.bytes + items.bulk().bytes);
    std::vector<Value> added = Sequence(items).items(context);
    context.check_length(list.items->size() + added.size());
    for (Value& item : added) list.insert(list.items->size(), std::move(item));
}

std::vector<Value> sort_keys(std::vector<Value> items, const Call& call) {
    if (call["key"].is_none()) return items;
    for (Value& item : items) item = call.environment().call_back(call["key"], {item});
    return items;
}

// NaN breaks the ordering that the standard sorts rely on; merging stays in bounds regardless.
std::vector<Value> sorted_items(const std::vector<Value>& items, const Call& call) {
    const Context& context = Context::of(call);
    const std::vector<Value> keys = sort_keys(items, call);
    const bool reverse = call["reverse"].to_bool();
    const auto precedes = [&](std::size_t a, std::size_t b) {
        return reverse ? is_less(keys[b], keys[a], context) : is_less(keys[a], keys[b], context);
    };
    const Index size = std::ssize(items);
    std::vector<std::size_t> order(items.size());
    std::vector<std::size_t> merged(items.size());
    std::iota(order.begin(), order.end(), 0);
    for (Index run = 1; run < size; run *= 2) {
        const auto at = [&](Index position) { return order.begin() + std::min(position, size); };
        for (Index start = 0; start < size; start += 2 * run) {
            std::merge(at(start), at(start + run), at(start + run), at(start + 2 * run),
                       merged.begin() + start, precedes);
        }
        order.swap(merged);
    }
    std::vector<Value> result;
    result.reserve(items.size());
    for (const std::size_t position : order) result.push_back(items[position]);
    return result;
}

}  // namespace eindb::language
