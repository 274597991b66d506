#include "clients/cli/http/formats.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace eindb::cli {

FileFormats::FileFormats(std::vector<FileFormat> formats) : formats_(std::move(formats)) {}

const FileFormat* FileFormats::find(std::string_view name) const {
    std::string wanted(name);
    for (char& letter : wanted) letter = std::tolower(static_cast<unsigned char>(letter));
    const auto found = std::ranges::find(formats_, wanted, &FileFormat::name);
    return found != formats_.end() ? &*found : nullptr;
}

const FileFormat* FileFormats::of_file(std::string_view path) const {
    const std::size_t dot = path.rfind('.');
    return dot != path.npos ? find(path.substr(dot + 1)) : nullptr;
}

bool FileFormats::is_addressable(std::string_view name) const {
    const FileFormat* format = of_file(name);
    return !name.empty() &&
           (format == nullptr || !format->has_url_ending || !name.ends_with(format->name));
}

std::string FileFormats::list(bool FileFormat::* ability) const {
    std::string names;
    for (const FileFormat& format : formats_) {
        if (format.*ability) names += (names.empty() ? "" : ", ") + format.name;
    }
    if (const std::size_t last = names.rfind(','); last != names.npos)
        names.replace(last, 1, " or");
    return names;
}

}  // namespace eindb::cli
