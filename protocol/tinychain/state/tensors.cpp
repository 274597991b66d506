#include "protocol/tinychain/state/tensors.h"

#include <algorithm>

#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/grad.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "protocol/tinychain/state/names.h"

namespace eindb::tinychain {
namespace {

Expr values_for(const Expr& target, const Expr& values) {
    if (target.is_sparse() && !values.is_sparse() && values.rank() > 0) {
        fail(ErrorCode::bad_request,
             "cannot write a dense tensor into a sparse one; call as_sparse() on it first");
    }
    return cast(values, target.dtype());
}

class LocalTensor final : public TensorRef {
public:
    LocalTensor(Expr values, bool writable) : values_(std::move(values)), writable_(writable) {}

    Expr read() const override { return values_; }

    void write(const std::vector<AdvancedSubscript>& bounds, const Expr& values) override {
        if (!writable_) {
            fail(ErrorCode::bad_request, "cannot write to a derived tensor; write to a copy of it");
        }
        settle();
        values_ = scatter(values_, bounds, values_for(values_, values));
        settle();
    }

    void settle() override {
        hold({values_});
        values_ = detach(values_);
    }

private:
    Expr values_;
    bool writable_;
    /// For the few nodes that one method adds to the graph.
    Reservation memory_ = Reservation::require(1024, "a tensor");
};

class StoredTensorRef final : public TensorRef {
public:
    StoredTensorRef(Catalog& catalog, std::string name)
        : catalog_(&catalog), name_(std::move(name)) {}

    /// The native API may have replaced it with any dtype.
    Expr read() const override {
        const Expr x = current();
        return cast(x, nearest_dtype(x.dtype()));
    }

    void write(const std::vector<AdvancedSubscript>& bounds, const Expr& values) override {
        const Expr x = current();
        scatter_into(*catalog_, name_, x, bounds, values_for(x, values));
    }

    void settle() override {}

private:
    Expr current() const {
        Expr x = leaf(catalog_->read(name_, {}));
        if (!is_numeric(x.dtype())) {
            fail(ErrorCode::type_error,
                 "TinyChain's tensors hold only numbers, but '{}' is now {}; read it under /v1",
                 name_, to_string(x.dtype()));
        }
        return x;
    }

    Catalog* catalog_;
    std::string name_;
};

bool is_marked_end(const State& state) {
    const auto* pair = state.get<Tuple>();
    return pair != nullptr && pair->size() == 2 && (*pair)[0].get<std::string>() != nullptr;
}

/// A pair of plain integers is a list of indices, not a range.
bool is_range(const State& state) {
    const auto* ends = state.get<Tuple>();
    return ends != nullptr && ends->size() == 2 &&
           std::all_of(ends->begin(), ends->end(),
                       [](const State& end) { return end.is_none() || is_marked_end(end); });
}

/// Where a range starts or stops. `steps_past` is the mark that moves it one further.
Index range_end(const State& end, Index extent, std::string_view steps_past) {
    const bool marked = is_marked_end(end);
    const std::string_view mark = marked ? std::string_view(end.to_tuple()[0].to_text()) : "";
    if (marked && mark != "in" && mark != "ex") {
        fail(ErrorCode::bad_request, "a bound is 'in' or 'ex', not '{}'", mark);
    }
    const Index given = (marked ? end.to_tuple()[1] : end).to_index();
    const Index index = given < 0 ? given + extent : given;
    const Index past = mark == steps_past ? 1 : 0;
    if (index < 0 || index > extent - past) {
        fail(ErrorCode::index_error, "the bound {} is outside an extent of {}", given, extent);
    }
    return index + past;
}

Expr index_list(const std::vector<Index>& indices) {
    if (indices.empty()) fail(ErrorCode::index_error, "the bounds select nothing");
    return leaf(Array::copy_of(DType::int64, {std::ssize(indices)}, indices.data()));
}

AdvancedSubscript axis_bound(const State& bound, Index extent) {
    if (bound.is_none()) return Slice{};
    if (bound.get<Scalar>() != nullptr) return Subscript(bound.to_index());
    if (!is_range(bound)) return index_list(bound.to_indices());
    const Range range = range_from(bound, extent);
    if (range.count == 0) fail(ErrorCode::index_error, "the bounds select nothing");
    return Slice{range.start, range.start + range.count, std::nullopt};
}

/// Lists of indices select on each axis by itself. NumPy does so for arrays that each run along an
/// axis of their own, with no slice between them.
void cross_lists(std::vector<AdvancedSubscript>& bounds, const Shape& shape) {
    std::size_t later_axes = 0;
    for (std::size_t axis = bounds.size(); axis-- > 0;) {
        if (const auto* basic = std::get_if<Subscript>(&bounds[axis])) {
            if (std::holds_alternative<Index>(*basic)) continue;
            bounds[axis] = subscript(iota({shape[axis]}), {*basic});
        }
        Shape line(++later_axes, 1);
        line[0] = -1;
        bounds[axis] = reshape(std::get<Expr>(bounds[axis]), line);
    }
}

}  // namespace

State derived(const Expr& x) {
    if (x.rank() == 0) return evaluate(cast(x, nearest_dtype(x.dtype()))).item();
    return std::shared_ptr<TensorRef>(std::make_shared<LocalTensor>(x, false));
}

State variable(const Expr& x) {
    return std::shared_ptr<TensorRef>(std::make_shared<LocalTensor>(x, true));
}

State stored(Catalog& catalog, std::string name) {
    return std::shared_ptr<TensorRef>(std::make_shared<StoredTensorRef>(catalog, std::move(name)));
}

Expr operand_of(const State& state) {
    if (const auto* number = state.get<Scalar>()) return full({}, *number);
    if (state.tensor() != nullptr) return state.to_tensor();
    fail(ErrorCode::bad_request, "expected a number or a tensor, but got {}", state.describe());
}

void check_tensor_shape(const Shape& shape) {
    validate_shape(shape);
    const auto is_invalid = [](Index extent) { return extent == 0 || extent >> 32U != 0; };
    if (shape.empty() || std::any_of(shape.begin(), shape.end(), is_invalid)) {
        fail(ErrorCode::bad_request,
             "a shape has at least one axis, each of 1 to 2^32 - 1, unlike {}", to_string(shape));
    }
}

Shape shape_from(const State& state) {
    Shape shape = state.to_indices();
    check_tensor_shape(shape);
    return shape;
}

DType dtype_from(const State& state) {
    if (const auto* dtype = state.get<DType>()) return *dtype;
    if (const auto* path = state.get<std::string>()) {
        if (const auto dtype = find_number_class(*path)) return *dtype;
    }
    fail(ErrorCode::bad_request, "expected a dtype, but got {}", state.describe());
}

TensorType schema_from(const State& state, Layout layout) {
    const Tuple& schema = state.to_tuple(2);
    return {dtype_from(schema[0]), shape_from(schema[1]), layout};
}

Range range_from(const State& state, Index extent) {
    const Tuple& ends = state.to_tuple(2);
    const Index start = ends[0].is_none() ? 0 : range_end(ends[0], extent, "ex");
    const Index stop = ends[1].is_none() ? extent : range_end(ends[1], extent, "in");
    return {start, std::max<Index>(stop - start, 0)};
}

std::vector<AdvancedSubscript> bounds_from(const State& state, const Shape& shape) {
    if (state.is_none()) return {};
    const auto* listed = state.get<Tuple>();
    const Tuple lone{state};
    const Tuple& items = listed == nullptr || is_range(state) ? lone : *listed;
    if (items.size() > shape.size()) {
        fail(ErrorCode::index_error, "{} bounds are too many for the shape {}", items.size(),
             to_string(shape));
    }
    std::vector<AdvancedSubscript> bounds;
    bool has_list = false;
    for (std::size_t axis = 0; axis < items.size(); ++axis) {
        bounds.push_back(axis_bound(items[axis], shape[axis]));
        has_list = has_list || std::holds_alternative<Expr>(bounds.back());
    }
    if (has_list) cross_lists(bounds, shape);
    return bounds;
}

}  // namespace eindb::tinychain
