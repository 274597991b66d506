#pragma once

#include <memory>
#include <string>

#include "server/archive/places/place.h"

namespace eindb::server::archive {

/// Each object is a file under `root`, which the first write creates. The file system must have
/// hard links.
std::unique_ptr<Place> open_folder_place(std::string root);

}  // namespace eindb::server::archive
