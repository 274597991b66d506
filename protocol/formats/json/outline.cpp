#include "protocol/formats/json/outline.h"

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/memory/reservation.h"
#include "core/plan/plan.h"
#include "core/value/tensors_in.h"
#include "protocol/formats/json/data.h"

namespace eindb {
namespace {

struct OutlineWriter {
    const Outline& outline;
    std::string& text;

    void operator()(std::monostate) const { text += "null"; }
    void operator()(const Scalar& number) const { outline.on_number(number); }
    void operator()(const std::string& string) const { text += json_string(string); }
    void operator()(WideInteger wide) const {
        outline.on_number(Scalar::floating(static_cast<double>(wide.value)));
    }
    void operator()(DType dtype) const { text += json_string(to_string(dtype)); }
    void operator()(const Expr& tensor) const { outline.on_tensor(tensor); }

    void operator()(const List& list) const {
        text += '[';
        for (const Value& item : *list.items) {
            if (&item != list.items->data()) text += ',';
            outline.write(item);
        }
        text += ']';
    }

    void operator()(const Dict& dict) const {
        const bool as_pairs = outline.lists_items;
        text += as_pairs ? R"({"items":[)" : "{";
        for (const auto& member : *dict.members) {
            if (&member != dict.members->data()) text += ',';
            const std::string key = json_string(member.first);
            text += as_pairs ? '[' + key + ',' : key + ':';
            outline.write(member.second);
            if (as_pairs) text += ']';
        }
        text += as_pairs ? "]}" : "}";
    }

    void operator()(const ObjectPtr& object) const {
        fail(ErrorCode::type_error, "a reply cannot hold {}", Value(object).describe());
    }
    void operator()(const Slice&) const {
        fail(ErrorCode::type_error, "a reply cannot be a slice");
    }
    void operator()(Ellipsis) const { fail(ErrorCode::type_error, "a reply cannot be `...`"); }
};

}  // namespace

void Outline::write(const Value& value) const {
    check_job();
    std::visit(OutlineWriter{*this, text}, value.variant());
    if (text.size() > Reservation::capacity() / 2) {
        fail(ErrorCode::too_large,
             "the reply's lists and strings pass a quarter of --memory; reply with tensors");
    }
}

std::vector<TensorPtr> plan_reply(const Value& value) {
    const std::vector<Expr> tensors = tensors_in(value);
    if (constexpr std::size_t bytes_per_stream = 2048;
        tensors.size() * bytes_per_stream > Reservation::capacity()) {
        fail(ErrorCode::too_large, "a reply of {} tensors does not fit in memory; stack them",
             tensors.size());
    }
    return plan(tensors);
}

std::string json_indices(const Shape& indices) {
    return fmt::format("[{}]", fmt::join(indices, ","));
}

std::string open_object(const TensorType& type) {
    return fmt::format(R"({{"layout":"{}","dtype":"{}","shape":{})", to_string(type.layout),
                       to_string(type.dtype), json_indices(type.shape));
}

}  // namespace eindb
