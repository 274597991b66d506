#pragma once

// The methods of Python's lists, dicts and strings, and a tensor's `tolist`.

#include <string>
#include <string_view>
#include <vector>

#include "core/registry/signature.h"
#include "protocol/language/python/context.h"

namespace eindb::language {

struct Method {
    /// "list.append". A tuple has those of a list that change nothing.
    std::string name;
    Signature signature;
    Value (*run)(Value& object, const Call& call);
    bool changes_object = false;

    /// Binds the arguments and runs it. The messages of its errors begin with its name.
    Value operator()(Value& object, Arguments arguments, Context& context) const;
};

/// Null if that kind of value has no such method.
const Method* find_method(const Value& object, std::string_view name);
std::vector<std::string> method_names(const Value& object);

/// Whether a method of this name changes the list or dict that it is called on.
bool changes_object(std::string_view name);

/// Adds the members of a dict, or a sequence of pairs.
void update_dict(Value& dict, const Value& source, const Context& context);

/// Without the blanks at either end.
std::string_view stripped(std::string_view text);

/// As `text.find(part)`, which can take minutes where this takes linear time.
std::size_t find_text(std::string_view text, std::string_view part);

std::vector<Method> string_methods();

}  // namespace eindb::language
