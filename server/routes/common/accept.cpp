#include "server/routes/common/accept.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>

#include "core/base/parse_number.h"
#include "server/base/text.h"

namespace eindb::server {
namespace {

/// How closely a range of media types describes a format.
enum class Specificity : std::uint8_t { none, any_type, any_subtype, page, exact };

/// What the header says of one format.
struct Liking {
    double quality = 0;
    Specificity specificity = Specificity::none;
    std::ptrdiff_t position = 0;
};

std::string_view without_parameters(std::string_view media_type) {
    return trim(media_type.substr(0, media_type.find(';')));
}

Specificity specificity_of(std::string_view range, const Format& format, bool is_default) {
    std::vector<std::string_view> names = split(format.media_aliases, ' ');
    names.push_back(without_parameters(format.media_type));
    for (const std::string_view name : names) {
        if (equals_ignoring_case(range, name)) return Specificity::exact;
    }
    // A browser's address bar asks for a page, and lists pictures only in passing.
    if (is_default && equals_ignoring_case(range, "text/html")) return Specificity::page;
    if (range == "*/*") return Specificity::any_type;
    const bool covers =
        range.ends_with("/*") &&
        starts_with_ignoring_case(format.media_type, range.substr(0, range.size() - 1));
    return covers ? Specificity::any_subtype : Specificity::none;
}

/// The most specific range decides, so `*/*, text/csv;q=0.1` likes CSV least.
Liking liking_for(const std::vector<std::string_view>& items, const Format& format,
                  bool is_default) {
    Liking liking;
    for (auto item = items.begin(); item != items.end(); ++item) {
        const Specificity specificity =
            specificity_of(without_parameters(*item), format, is_default);
        if (specificity <= liking.specificity) continue;
        const auto quality = parse_number<double>(header_parameter(*item, "q").value_or("1"));
        liking = {quality.value_or(1), specificity, item - items.begin()};
    }
    return liking;
}

}  // namespace

const Format& best_accepted(std::string_view header, const std::vector<const Format*>& offers,
                            Holds needed) {
    const std::vector<std::string_view> items = header_items(header);
    std::vector<std::pair<const Format*, Liking>> accepted;
    bool names_one_that_holds = false;
    for (const Format* offer : offers) {
        const Liking liking = liking_for(items, *offer, offer == offers.front());
        if (liking.quality > 0) {
            accepted.emplace_back(offer, liking);
            names_one_that_holds |=
                liking.specificity >= Specificity::page && offer->holds >= needed;
        }
    }
    const auto rank = [&](const std::pair<const Format*, Liking>& choice) {
        const auto& [quality, specificity, position] = choice.second;
        const bool holds = choice.first->holds >= needed;
        const bool is_named = specificity >= Specificity::page;
        return std::tuple(holds || (is_named && !names_one_that_holds), quality,
                          std::min(specificity, Specificity::page), -position);
    };
    const auto best = std::ranges::max_element(accepted, {}, rank);
    return best == accepted.end() ? *offers.front() : *best->first;
}

}  // namespace eindb::server
