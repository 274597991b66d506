#include "server/archive/restore.h"

#include <deque>
#include <future>
#include <memory>
#include <utility>

#include "server/archive/points.h"
#include "storage/base/coding.h"
#include "storage/database.h"

namespace eindb::server::archive {
namespace {

/// Reads numbered objects in order, with several requests under way, since each has to wait.
class ReadAhead {
public:
    using Namer = std::function<std::string(std::uint64_t)>;

    ReadAhead(Place& place, Namer name, std::uint64_t first, std::uint64_t end)
        : place_(place), name_(std::move(name)), next_(first), end_(end) {}

    std::string next() {
        constexpr std::size_t at_once = 8;
        for (; next_ < end_ && reads_.size() < at_once; ++next_) {
            reads_.push_back(std::async(std::launch::async, [this, name = name_(next_)] {
                return read_object(place_, name);
            }));
        }
        std::future<std::string> read = std::move(reads_.front());
        reads_.pop_front();
        return read.get();
    }

private:
    Place& place_;
    Namer name_;
    std::uint64_t next_;
    std::uint64_t end_;
    std::deque<std::future<std::string>> reads_;
};

class PointApplier {
public:
    PointApplier(Place& place, storage::Replication& database, const ByteProgress& progress)
        : place_(place), database_(database), progress_(progress) {}

    void apply(std::uint64_t number, const std::string& object) {
        const std::string name = Point::name(number);
        const Point point = Point::from_header(number, object.substr(0, Point::header_bytes));
        const std::string end = unseal(name, object.substr(Point::header_bytes));
        try {
            if (point.is_base()) apply_stream(point.copy, {});
            if (apply_stream(point.changes, end) != point.position) {
                fail(ErrorCode::conflict, "it leads to another commit than it says");
            }
        } catch (const Error& error) {
            if (error.code() != ErrorCode::conflict) throw;
            fail(ErrorCode::corrupt_data, "the archive's object {} does not belong in it: {}", name,
                 error.what());
        }
        progress_(bytes_ += object.size());
    }

private:
    storage::StreamPosition apply_stream(const Parts& parts, std::string_view end) {
        const auto applier = database_.apply();
        ReadAhead objects(place_, std::bind_front(&Parts::name, parts), 0, parts.count);
        for (std::uint64_t index = 0; index < parts.count; ++index) {
            const std::string bytes = unseal(parts.name(index), objects.next());
            applier->write(storage::bytes_of(bytes));
            progress_(bytes_ += bytes.size() + seal_bytes);
        }
        applier->write(storage::bytes_of(end));
        return applier->finish();
    }

    Place& place_;
    storage::Replication& database_;
    const ByteProgress& progress_;
    std::uint64_t bytes_ = 0;
};

[[noreturn]] void fail_after(const Error& damage, std::uint64_t last_good_commit) {
    fail(ErrorCode::corrupt_data, "{}; --commit {} asks for the point before it", damage.what(),
         last_good_commit);
}

}  // namespace

Point choose_point(Place& place, const RestoreLimit& limit) {
    check_format(place);
    const Points points(place);
    if (points.last() == 0) {
        fail(ErrorCode::not_found, "{} holds no archive, or its first copy was never finished",
             place.location());
    }
    const auto is_allowed = [&](const Point& point) {
        return point.position.commit <= limit.commit.value_or(UINT64_MAX) &&
               point.position.time <= limit.time.value_or(INT64_MAX);
    };
    const std::optional<Point> chosen = points.bisect(is_allowed).last_inside;

    if (!chosen || chosen->base < points.first()) {
        // The oldest points may be left over from a removal that was cut off.
        const auto lacks_base = [&](const Point& point) { return point.base < points.first(); };
        const std::optional<Point> oldest = points.bisect(lacks_base).first_outside;
        read_point(place, oldest ? oldest->base : chosen ? chosen->base : points.first());
        fail(ErrorCode::version_gone, "the archive does not reach so far back; it starts at {}",
             oldest ? describe(oldest->position) : "a point that is lost");
    }
    if (chosen->number < points.last() && chosen->position.commit != limit.commit) {
        try {
            // If the search passed over the next point, that may be the one that is wanted.
            read_point(place, chosen->number + 1);
        } catch (const storage::Corruption& damage) {
            fail_after(damage, chosen->position.commit);
        }
    }
    return *chosen;
}

void apply_points(Place& place, const Point& point, const std::string& folder,
                  const ByteProgress& progress) {
    const auto database = storage::Database::open({.folder = folder, .is_replica = true});
    storage::Replication& replica = database->replication();
    PointApplier applier(place, replica, progress);
    ReadAhead objects(place, Point::name, point.base, point.number + 1);
    for (std::uint64_t number = point.base; number <= point.number; ++number) {
        try {
            applier.apply(number, objects.next());
        } catch (const Error& error) {
            if (error.code() != ErrorCode::corrupt_data || number == point.base) throw;
            fail_after(error, replica.position().commit);
        }
    }
    if (replica.position() != point.position) {
        fail(ErrorCode::conflict, "the archive was replaced while it was read");
    }
}

std::uint64_t verify_folder(const std::string& folder, const ByteProgress& progress) {
    constexpr std::size_t names_at_once = 1024;
    const auto database = storage::Database::open({.folder = folder, .is_replica = true});
    const auto view = database->read({});
    std::uint64_t tensors = 0;
    std::uint64_t bytes = 0;
    for (std::optional<std::string> after = ""; after;) {
        storage::TensorPage page = view->list("", *after, names_at_once);
        for (const TensorInfo& tensor : page.tensors) {
            progress(bytes += view->verify(tensor.name).bytes);
        }
        tensors += page.tensors.size();
        after = std::move(page.next);
    }
    return tensors;
}

}  // namespace eindb::server::archive
