#include <limits>

#include "core/base/job.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "protocol/formats/json/data.h"
#include "protocol/tinychain/state/names.h"
#include "protocol/tinychain/state/state.h"

namespace eindb::tinychain {
namespace {

constexpr std::size_t max_reply_tensors = std::size_t{1} << 16U;

/// The real and imaginary parts in turn. An element that is not finite starts with NaN, so that
/// the list stops before it and not within it.
Expr interleaved(const Expr& x) {
    const Expr flat = flatten(x);
    const Expr real =
        where(op::isfinite(flat), op::real(flat), number(std::numeric_limits<double>::quiet_NaN()));
    return stack({real, op::imag(flat)}, 1);
}

/// Spells a state as pieces of text with one tensor's data between each two.
class StateEncoder {
public:
    void add(const State& state) {
        if (const auto* number = state.get<Scalar>()) {
            add_number(*number);
        } else if (const auto* dtype = state.get<DType>()) {
            put(fmt::format(R"({{"/state/object/class":{{"{}":{{}}}}}})", number_class_of(*dtype)));
        } else if (const auto* text = state.get<std::string>()) {
            put(json_string(*text));
        } else if (const auto* items = state.get<Tuple>()) {
            add_tuple(*items);
        } else if (const auto* members = state.get<Map>()) {
            add_map(*members);
        } else if (state.tensor() != nullptr) {
            add_tensor(state.to_tensor());
        } else if (state.is_none()) {
            put("null");
        } else {
            fail(ErrorCode::bad_request, "{} cannot be sent as a result", state.describe());
        }
    }

    Reply finish() {
        put("\n");
        const std::vector<TensorPtr> planned = plan(tensors_);
        Reply reply;
        std::vector<StreamPtr> parts;
        for (std::size_t i = 0; i < planned.size(); ++i) {
            const bool refuses = planned[i]->is_sparse() && is_inexact(planned[i]->dtype());
            reply.may_refuse = reply.may_refuse || refuses;
            parts.push_back(text_stream(std::move(texts_[i])));
            parts.push_back(
                json_data(planned[i], {.nonfinite = refuses ? NonFinite::error : NonFinite::halt}));
        }
        parts.push_back(text_stream(std::move(texts_.back())));
        reply.content = join_streams(std::move(parts));
        return reply;
    }

private:
    void put(std::string_view text) {
        texts_.back() += text;
        // Shared parts are written each time that they appear, so the text can outgrow the state.
        bytes_ += text.size();
        if (bytes_ <= memory_.bytes()) return;
        memory_.resize(2 * bytes_, "the reply");
    }

    void add_number(const Scalar& number) {
        const std::string text = *json_scalar(number, NonFinite::error);
        put(is_complex(number.dtype())
                ? fmt::format(R"({{"{}":{}}})", number_class_of(number.dtype()), text)
                : text);
    }

    void add_tuple(const Tuple& items) {
        check_job();
        put("[");
        for (const State& item : items) {
            if (&item != items.data()) put(",");
            add(item);
        }
        put("]");
    }

    void add_map(const Map& members) {
        put("{");
        std::string_view separator;
        for (const auto& [name, member] : members) {
            put(fmt::format("{}{}:", std::exchange(separator, ","), json_string(name)));
            add(member);
        }
        put("}");
    }

    void add_tensor(const Expr& x) {
        if (tensors_.size() == max_reply_tensors) {
            fail(ErrorCode::too_large, "a reply may hold at most {} tensors", max_reply_tensors);
        }
        put(fmt::format(R"({{"{}/{}":[["{}",{}],)", tensor_class, to_string(x.layout()),
                        number_class_of(x.dtype()), to_string(x.shape())));
        tensors_.push_back(is_complex(x.dtype()) && !x.is_sparse() ? interleaved(x) : x);
        texts_.emplace_back();
        put("]}");
    }

    std::vector<std::string> texts_{""};
    std::vector<Expr> tensors_;
    std::size_t bytes_ = 0;
    Reservation memory_;
};

}  // namespace

Reply encode_state(const State& state) {
    StateEncoder encoder;
    encoder.add(state);
    return encoder.finish();
}

}  // namespace eindb::tinychain
