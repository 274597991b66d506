#include "protocol/formats/json/writer.h"

#include <utility>

#include "core/plan/plan.h"
#include "core/tensor/traverse.h"
#include "core/value/tensors_in.h"
#include "protocol/formats/json/data.h"
#include "protocol/formats/json/outline.h"

namespace eindb {
namespace {

class TensorObject final : public ByteStream {
public:
    TensorObject(const TensorPtr& tensor, const EncodeOptions& options)
        : head_(open_object(tensor->type()) + R"(,"data":)"), data_(json_data(tensor, options)) {}

    Chunks next() override {
        if (!data_) return {};
        Chunks chunks = data_->next();
        if (chunks.empty()) return {Chunk::of(close(*std::exchange(data_, nullptr)))};
        if (!head_.empty()) chunks.insert(chunks.begin(), Chunk::of(std::exchange(head_, {})));
        return chunks;
    }

private:
    static std::string close(const JsonData& data) {
        const auto& halt = data.halt();
        if (!halt) return "}";
        return fmt::format(R"(,"halted":{{"value":"{}","index":{},"coord":{}}}}})", halt->value,
                           halt->index, json_indices(halt->coordinate));
    }

    std::string head_;
    std::unique_ptr<JsonData> data_;
};

std::string json_rank_0(const Scalar& value, const EncodeOptions& options, bool as_object) {
    const std::optional<std::string> bare = json_scalar(value, options.nonfinite);
    if (bare && !as_object) return *bare;
    if (bare && options.nested) {
        return fmt::format(R"({},"data":{}}})", open_object({value.dtype(), {}}), *bare);
    }
    TensorObject object(array_tensor(Array::filled(value, {})), options);
    return read_to_end(object);
}

std::optional<TensorType> type_of(const Value& value) {
    if (const auto* tensor = value.get<Expr>()) return tensor->type();
    if (const auto* number = value.get<Scalar>()) return TensorType{number->dtype(), {}};
    return std::nullopt;
}

std::string types_json(const Value& value) {
    if (const auto type = type_of(value)) return open_object(*type) + '}';
    std::string text;
    const Outline outline{text, [&](const Expr& x) { text += open_object(x.type()) + '}'; },
                          [&](const Scalar& x) { text += json_rank_0(x, {}, false); }};
    outline.write(value);
    return text;
}

}  // namespace

StreamPtr write_json(const Value& value, const EncodeOptions& options) {
    const std::vector<TensorPtr> planned = plan_reply(value);
    auto tensor = planned.begin();
    std::vector<StreamPtr> parts;
    std::string text;

    const auto on_tensor = [&](const Expr& x) {
        if (x.rank() == 0) {
            const Scalar item = dense_view(*tensor)->read({}).item();
            text += json_rank_0(item, options, options.scalar_as_object);
        } else {
            parts.push_back(text_stream(std::exchange(text, {})));
            parts.push_back(std::make_unique<TensorObject>(*tensor, options));
        }
        ++tensor;
    };
    // The numbers inside a shape or an info object are not results, so they stay bare. But a
    // reader could not tell a bare complex number from a list, or a bare NaN from a string.
    const auto on_number = [&](const Scalar& x) {
        const bool is_plain =
            !is_complex(x.dtype()) && !is_time(x.dtype()) && json_scalar(x, NonFinite::halt);
        const bool is_result = value.get<Scalar>() != nullptr;
        text += json_rank_0(x, options, options.scalar_as_object && (is_result || !is_plain));
    };

    Outline{text, on_tensor, on_number}.write(value);
    parts.push_back(text_stream(std::move(text) + '\n'));
    return join_streams(std::move(parts));
}

std::string discarded_json(const Value& value) {
    for (const TensorPtr& tensor : plan(tensors_in(value))) discard(tensor);
    return types_json(value) + '\n';
}

std::string explained_json(const Value& value, const std::vector<std::string>& plan) {
    const auto type = type_of(value);
    std::string text =
        type ? open_object(*type)
             : R"({"layout":null,"dtype":null,"shape":null,"reply":)" + types_json(value);
    text += R"(,"plan":[)";
    for (const std::string& step : plan)
        text += (&step == plan.data() ? "" : ",") + json_string(step);
    return text + "]}\n";
}

}  // namespace eindb
