#include "protocol/formats/display/txt.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/base/utf8.h"
#include "core/inspect/array_text.h"
#include "protocol/formats/json/data.h"

namespace eindb {
namespace {

/// `text` with its later lines moved right, to stand under a first that starts at `column`.
std::string hang(const std::string& text, std::size_t column) {
    std::string moved;
    for (std::size_t i = 0; i < text.size(); ++i) {
        moved += text[i];
        if (text[i] == '\n' && text[i + 1] != '\n') moved.append(column, ' ');
    }
    return moved;
}

/// On one line if that is short, and otherwise one item to a line.
std::string enclose(char opener, const std::vector<std::string>& items, std::string_view closer) {
    std::size_t length = 0;
    bool is_tall = false;
    for (const std::string& item : items) {
        length += item.size() + 2;
        is_tall |= item.find('\n') != std::string::npos;
    }
    std::string text(1, opener);
    for (const std::string& item : items) {
        if (&item != items.data()) text += is_tall || length > 75 ? ",\n " : ", ";
        text += hang(item, 1);
    }
    return text.append(closer);
}

struct ValueText {
    /// Counts all the text made so far, which is more than is kept at once.
    std::size_t& made;

    std::string of(const Value& value) const {
        check_job();
        std::string text = std::visit(*this, value.variant());
        made += text.size();
        if (made > Reservation::capacity() / 4) {
            fail(ErrorCode::too_large, "the reply is too long to print as txt; ask for json");
        }
        return text;
    }

    std::string operator()(std::monostate) const { return "None"; }
    std::string operator()(const Scalar& number) const { return to_string(number); }
    std::string operator()(WideInteger wide) const {
        return to_string(Scalar::floating(static_cast<double>(wide.value)));
    }
    std::string operator()(const std::string& text) const { return json_string(text); }
    std::string operator()(DType dtype) const { return std::string(to_string(dtype)); }
    std::string operator()(const Expr& tensor) const { return array_text(tensor); }
    std::string operator()(const ObjectPtr& object) const {
        fail(ErrorCode::type_error, "a reply cannot hold {}", Value(object).describe());
    }
    std::string operator()(const Slice&) const {
        fail(ErrorCode::type_error, "a reply cannot be a slice");
    }
    std::string operator()(Ellipsis) const { return "Ellipsis"; }

    std::string operator()(const List& list) const {
        std::vector<std::string> items;
        for (const Value& item : *list.items) items.push_back(of(item));
        return list.is_tuple ? enclose('(', items, items.size() == 1 ? ",)" : ")")
                             : enclose('[', items, "]");
    }

    std::string operator()(const Dict& dict) const {
        std::vector<std::string> items;
        for (const auto& [name, item] : *dict.members) {
            const std::string label = json_string(name) + ": ";
            items.push_back(label + hang(of(item), character_count(label)));
        }
        return enclose('{', items, "}");
    }
};

}  // namespace

StreamPtr write_txt(const Value& value, const EncodeOptions& /*options*/) {
    const auto* text = value.get<std::string>();
    std::size_t made = 0;
    return text_stream((text != nullptr ? *text : ValueText{made}.of(value)) + '\n');
}

}  // namespace eindb
