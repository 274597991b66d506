#include "storage/catalog/lookup.h"

#include <algorithm>

#include "core/base/job.h"
#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

std::optional<Row> first_row(const RowStore& rows, std::string_view from, std::string prefix) {
    std::vector<Row> found = rows.range(from, past_prefix(std::move(prefix)), 1);
    if (found.empty()) return std::nullopt;
    return std::move(found.front());
}

std::uint64_t number_in(std::string_view value) { return Decoder(value).number<std::uint64_t>(); }

/// The numbers are stored on disk and never change.
enum class NoteField : std::uint8_t { message = 1, author = 2 };

}  // namespace

std::string Counters::encode() const {
    return Encoder().number(commit).number(time).number(next_id).number(edition_floor).take();
}

Counters Counters::load(const RowStore& rows) {
    const std::optional<std::string> value = rows.get(keys::counters());
    if (!value) return {};
    Decoder in(*value);
    Counters counters{in.number<std::uint64_t>(), in.number<std::int64_t>(),
                      in.number<std::uint64_t>()};
    counters.edition_floor = in.rest().empty() ? counters.next_id : in.number<std::uint64_t>();
    return counters;
}

std::string CommitNote::encode(std::uint64_t commit) const {
    Encoder out;
    out.number(commit);
    if (message) out.field(NoteField::message, *message);
    if (author) out.field(NoteField::author, *author);
    return out.take();
}

CommitNote CommitNote::load(const RowStore& rows, std::uint64_t commit, std::int64_t latest) {
    // Times rise with commits, so bisecting them needs no second index.
    for (std::int64_t low = 0, high = latest; low <= high;) {
        const std::int64_t middle = low + (high - low) / 2;
        const auto row = first_row(rows, keys::time(middle, 0), keys::times());
        if (!row || number_in(row->value) < commit) {
            low = middle + 1;
            continue;
        }
        CommitNote note{.time = static_cast<std::int64_t>(~keys::number_at(row->key, 1))};
        Decoder value(row->value);
        if (value.number<std::uint64_t>() > commit) {
            high = note.time - 1;
            continue;
        }
        for_each_field<NoteField>(value.rest(), [&](NoteField tag, Decoder in) {
            if (tag == NoteField::message) note.message = in.rest();
            if (tag == NoteField::author) note.author = in.rest();
            return true;
        });
        return note;
    }
    return {};
}

NameBinding tensor_named(const RowStore& rows, std::string_view name, std::uint64_t commit) {
    if (name.find('\0') != std::string_view::npos) return {};
    const auto row = first_row(rows, keys::binding(name, commit), keys::bindings(name));
    if (!row) return {};
    return {number_in(row->value), keys::final_stamp(row->key)};
}

std::vector<std::string> names_at(const RowStore& rows, std::string_view prefix,
                                  std::string_view from, std::size_t limit, std::uint64_t commit) {
    if (prefix.find('\0') != std::string_view::npos) return {};
    // Names hold no 0, and one in `from` would point among the bindings of the name before it.
    std::string start(std::max(prefix, from));
    if (const std::size_t zero = start.find('\0'); zero != std::string::npos) {
        start.replace(zero, std::string::npos, "\1");
    }

    std::vector<std::string> names;
    RowCursor cursor(rows, keys::names(start), past_prefix(keys::names(prefix)));
    while (names.size() < limit) {
        check_job();
        const Row* row = cursor.next();
        if (row == nullptr) break;
        const std::string name(keys::name_of(row->key));
        if (keys::final_stamp(row->key) > commit) {
            cursor.skip_to(keys::binding(name, commit));
            continue;
        }
        if (number_in(row->value) != 0) names.push_back(name);
        cursor.skip_to(past_prefix(keys::bindings(name)));
    }
    return names;
}

void for_each_tenure(const RowStore& rows, std::string_view prefix, std::uint64_t commit,
                     const std::function<void(const Tenure&)>& visit) {
    if (prefix.find('\0') != std::string_view::npos) return;
    RowCursor cursor(rows, keys::names(std::max(prefix, past_documents)),
                     past_prefix(keys::names(prefix)));
    Tenure tenure;
    while (const Row* row = cursor.next()) {
        check_job();
        const std::uint64_t since = keys::final_stamp(row->key);
        if (since > commit) continue;
        const std::string_view name = keys::name_of(row->key);
        const std::uint64_t until = name == tenure.name ? tenure.since : UINT64_MAX;
        tenure = {std::string(name), number_in(row->value), since, until};
        if (tenure.tensor != 0) visit(tenure);
    }
}

std::optional<VersionRow> version_row_at(const RowStore& rows, std::uint64_t tensor,
                                         std::uint64_t commit) {
    const auto row = first_row(rows, keys::version(tensor, commit), keys::versions(tensor));
    if (!row) return std::nullopt;
    return VersionRow::decode(row->key, row->value);
}

std::optional<Version> version_at(const RowStore& rows, std::uint64_t tensor,
                                  std::uint64_t commit) {
    std::optional<VersionRow> row = version_row_at(rows, tensor, commit);
    if (!row || row->is_gap) return std::nullopt;
    return std::move(row->version);
}

std::optional<Version> version_numbered(const RowStore& rows, const Version& current,
                                        std::uint64_t number) {
    // Numbers grow with commits, so bisecting the commits needs no second index.
    std::uint64_t low = number;
    std::uint64_t high = current.commit - (current.number - number);
    while (low <= high) {
        const std::uint64_t middle = low + (high - low) / 2;
        std::optional<VersionRow> row = version_row_at(rows, current.tensor, middle);
        if (!row || row->version.number < number) {
            low = middle + 1;
        } else if (row->version.number > number) {
            high = row->version.commit - 1;
        } else if (row->is_gap) {
            break;
        } else {
            return std::move(row->version);
        }
    }
    return std::nullopt;
}

std::uint64_t first_kept(const RowReader& rows, std::uint64_t tensor) {
    const std::optional<std::string> value = rows.get(keys::first_kept(tensor));
    return value ? number_in(*value) : 0;
}

std::uint64_t commit_at_time(const RowStore& rows, std::int64_t time) {
    if (time < 0) return 0;
    const auto row = first_row(rows, keys::time(time, 0), keys::times());
    return row ? number_in(row->value) : 0;
}

}  // namespace eindb::storage
