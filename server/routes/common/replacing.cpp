#include "server/routes/common/replacing.h"

#include <nlohmann/json.hpp>

namespace eindb::server {

bool replaces_prefix(const UrlArguments& arguments) {
    if (!arguments.is_on(parameter::replace)) return false;
    if (prefix_of(arguments).empty() && !arguments.has(parameter::tag)) {
        fail(ErrorCode::bad_request,
             "replace=true needs a prefix= that is not empty, or it would delete every other "
             "tensor of the database");
    }
    return true;
}

std::vector<std::string> drop_others(storage::Transaction& transaction, std::string_view prefix,
                                     const std::set<std::string>& kept) {
    // A name that is hidden would stay, and the prefix would not be what was asked for.
    transaction.rights().require_write(prefix);
    std::vector<std::string> others = transaction.names(prefix);
    std::erase_if(others, [&](const std::string& name) { return kept.contains(name); });
    for (const std::string& name : others) transaction.drop_keeping_history(name);
    return others;
}

PutOptions without_old_labels(storage::Transaction& transaction, std::string_view name,
                              PutOptions options) {
    const std::optional<TensorInfo> old = transaction.find(name);
    if (!old) return options;
    if (!options.dims) options.dims.emplace();
    nlohmann::json attrs = nlohmann::json::parse(old->attrs);
    for (nlohmann::json& value : attrs) value = nullptr;
    if (options.attrs) attrs.update(nlohmann::json::parse(*options.attrs));
    options.attrs = attrs.dump();
    return options;
}

}  // namespace eindb::server
