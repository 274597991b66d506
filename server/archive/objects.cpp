#include "server/archive/objects.h"

#include <utility>
#include <vector>

#include "core/base/parse_number.h"
#include "core/base/time.h"
#include "server/base/text.h"
#include "storage/base/coding.h"

namespace eindb::server::archive {
namespace {

using storage::Corruption;

/// A data folder has a file of this name too, so neither can be taken for the other.
constexpr const char* format_object = "FORMAT";
constexpr std::string_view format_text = "eindb archive 1\n";

std::string seal_of(std::string_view name, std::string_view bytes) {
    using storage::bytes_of, storage::checksum;
    return storage::Encoder().number(checksum(bytes_of(name)) ^ checksum(bytes_of(bytes))).take();
}

std::string_view without_folder(std::string_view name) { return name.substr(name.find('/') + 1); }

}  // namespace

std::string Parts::folder(Kind kind) { return kind == Kind::copy ? "copies" : "changes"; }

std::string Parts::name(std::uint64_t index) const {
    return fmt::format("{}/{:012}-{:020}-{:06}", folder(kind), begun_at, id, index);
}

std::optional<Parts> Parts::from_name(Kind kind, std::string_view name) {
    std::vector<std::uint64_t> numbers;
    for (const std::string_view word : split(without_folder(name), '-')) {
        numbers.push_back(parse_number<std::uint64_t>(word).value_or(0));
    }
    if (numbers.size() != 3) return std::nullopt;
    const Parts parts{.kind = kind, .begun_at = numbers[0], .id = numbers[1]};
    return parts.name(numbers[2]) == name ? std::optional(parts) : std::nullopt;
}

std::string Point::name(std::uint64_t number) {
    return fmt::format("{}/{:012}", point_folder, number);
}

std::optional<std::uint64_t> Point::number_from_name(std::string_view name) {
    const auto number = parse_number<std::uint64_t>(without_folder(name));
    return number && Point::name(*number) == name ? number : std::nullopt;
}

std::string Point::header() const {
    storage::Encoder out;
    out.text(position.to_text()).number(base).number(base_time);
    out.number(restore_bytes).number(copy_surplus);
    for (const Parts* parts : {&copy, &changes}) {
        out.number(parts->begun_at).number(parts->id).number(parts->count);
    }
    std::string bytes = out.take();
    ensure(bytes.size() + seal_bytes <= header_bytes, "a point fits its header");
    bytes.resize(header_bytes - seal_bytes);
    return seal(name(number), std::move(bytes));
}

Point Point::from_header(std::uint64_t number, std::string header) {
    const std::string bytes = unseal(name(number), std::move(header));
    storage::Decoder in(bytes);
    Point point{.number = number,
                .position = storage::StreamPosition::from_text(in.text()),
                .base = in.number<std::uint64_t>(),
                .base_time = in.number<std::int64_t>(),
                .restore_bytes = in.number<std::uint64_t>(),
                .copy_surplus = in.number<std::uint64_t>()};
    for (Parts* parts : {&point.copy, &point.changes}) {
        parts->begun_at = in.number<std::uint64_t>();
        parts->id = in.number<std::uint64_t>();
        parts->count = in.number<std::uint64_t>();
    }
    return point;
}

std::string seal(std::string_view name, std::string bytes) {
    bytes += seal_of(name, bytes);
    return bytes;
}

std::string unseal(std::string_view name, std::string bytes) {
    const std::string_view all = bytes;
    if (all.size() < seal_bytes ||
        !all.ends_with(seal_of(name, all.substr(0, all.size() - seal_bytes)))) {
        throw Corruption(fmt::format("the archive's object {} is damaged", name));
    }
    bytes.resize(bytes.size() - seal_bytes);
    return bytes;
}

std::string read_object(Place& place, const std::string& name, std::size_t limit) {
    std::optional<std::string> bytes = place.read(name, limit);
    if (!bytes) throw Corruption(fmt::format("the archive's object {} is missing", name));
    return std::move(*bytes);
}

void check_format(Place& place) {
    const auto text = place.read(format_object, 64);
    if (!text || *text == format_text) return;
    fail(ErrorCode::bad_request,
         "{} is not an archive that this eindb can use: its {} does not say '{}'", place.location(),
         format_object, trim(format_text));
}

void mark_format(Place& place) {
    const bool is_new = place.create(format_object, format_text);
    if (is_new && place.create(format_object, format_text)) {
        fail(ErrorCode::bad_request,
             "the server of {} ignores If-None-Match on a write, so it cannot keep two databases "
             "from mixing their archives",
             place.location());
    }
}

std::string describe(const storage::StreamPosition& position) {
    if (position.commit == 0) return "commit 0";
    return fmt::format("commit {} of {}Z", position.commit,
                       format_time(position.time, datetime_dtype(TimeUnit::microsecond)));
}

}  // namespace eindb::server::archive
