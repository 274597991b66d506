#pragma once

// Choosing the format of a reply by the header `Accept` (RFC 9110, section 12.5.1).

#include <string_view>
#include <vector>

#include "protocol/formats/format.h"

namespace eindb::server {

/// The one of `offers` that `header` likes best. The first offer is the default, and earlier ones
/// win a tie. A type that cannot hold what is `needed` gives way to any named type that can.
const Format& best_accepted(std::string_view header, const std::vector<const Format*>& offers,
                            Holds needed);

}  // namespace eindb::server
