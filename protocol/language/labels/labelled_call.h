#pragma once

// The one place where operations, which know only positions, meet labels: before a call its axis
// names become numbers, and after it the result gets the labels that survive.

#include <optional>
#include <string>
#include <string_view>

#include "core/registry/signature.h"

namespace eindb::language {

class LabelledCall {
public:
    /// Replaces each name that stands for an axis in `arguments`, and takes xarray's `dim=` for
    /// `axis=`. The other three parameters must outlive it.
    LabelledCall(std::string_view operation, std::string_view family, const Signature& signature,
                 Arguments& arguments);

    /// What the operation gave, with labels on the tensors in it.
    Value label(Value result) const;

    // The rest is for the rules, which run only after the operation has accepted its arguments.

    std::string_view operation() const { return operation_; }
    std::string_view family() const { return family_; }
    /// The argument for a parameter, or its default; None if there is no such parameter.
    const Value& operator[](std::string_view parameter) const;
    /// The tensor, or the list of them, whose axes the operation works along.
    const Value& subject() const;
    /// Every argument, in the order in which they were written.
    std::vector<Value> all() const;
    /// The name that `stack` or `expand_dims` was given for the axis that it adds.
    const std::string& new_axis() const { return new_axis_; }

private:
    void resolve_names(Arguments& arguments);
    Value resolved(const Value& axes, std::string_view parameter, const Arguments& arguments);

    std::string_view operation_;
    std::string_view family_;
    const Signature* signature_;
    /// Empty if there are no labels to pass on.
    std::optional<Arguments> arguments_;
    std::string new_axis_;
};

/// For one tensor that `call` gave, the `index`th if it gave several.
Value with_surviving_labels(const LabelledCall& call, const Expr& result, std::size_t index);

}  // namespace eindb::language
