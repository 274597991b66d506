// The reader of the stream of changes. The first byte picks a real stream, or none. The rest is
// then either the stream itself, or edits to that one's frames, whose checksums are made right.

#include <vector>

#include "storage/replication/frames.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/storage/model.h"

namespace eindb {
namespace {

using Frames = std::vector<std::pair<storage::FrameKind, std::string>>;

Frames frames_since(const test::Rig& leader, const storage::StreamPosition& from) {
    Frames frames;
    storage::FrameReader reader;
    const auto stream = leader.db->replication().changes_since(from);
    for (auto piece = stream->next(); !piece.empty(); piece = stream->next()) {
        reader.read(storage::text_of(piece), [&](const storage::Frame& frame) {
            frames.emplace_back(frame.kind, frame.payload);
        });
    }
    return frames;
}

std::string framed(const Frames& frames) {
    storage::FrameWriter writer;
    for (const auto& [kind, payload] : frames) writer.add(kind, payload);
    return std::string(writer.bytes());
}

void apply_stream(const test::Rig& replica, std::string_view bytes) {
    const auto applier = replica.db->replication().apply();
    applier->write(storage::bytes_of(bytes));
    applier->finish();
}

/// A replica that is some commits behind, and both kinds of stream that lead on from there.
struct Scene {
    Scene() {
        const Job::Scope without_time_limit(nullptr);
        std::mt19937_64 random(1);
        test::ModelDatabase model;
        const auto work = [&] {
            for (int count = 0; count < 6; ++count) {
                const test::ModelStep step(model, random, test::ModelStep::Kind::writes);
                leader.write(step);
                model = step.after;
            }
            leader.db->reclaim();
        };
        leader.open();
        work();
        replica.options.is_replica = true;
        apply_stream(replica.open(), framed(frames_since(leader, {})));
        start = replica.db->replication().position();
        disk_at_start = replica.disk->after_power_cut(0);
        work();
        streams = {frames_since(leader, start), frames_since(leader.open(), start)};
    }

    void rewind() {
        replica.db.reset();
        replica.disk = disk_at_start->after_power_cut(0);
        replica.open();
    }

    test::Rig leader{test::Rig::tiny_blocks};
    test::Rig replica{test::Rig::tiny_blocks};
    storage::StreamPosition start;
    std::shared_ptr<test::FragileDisk> disk_at_start;
    std::vector<Frames> streams;
};

void edit(Frames& frames, storage::Decoder& in) {
    const auto frame = frames.begin() + in.number<std::uint8_t>() % std::ssize(frames);
    const auto action = in.number<std::uint8_t>() % 8;
    const std::size_t place = in.number<std::uint8_t>();
    const auto byte = in.number<std::uint8_t>();
    std::string& payload = frame->second;
    if (action == 0 && frames.size() > 1) {
        frames.erase(frame);
    } else if (action == 1) {
        frames.insert(frame, Frames::value_type(frames[place % frames.size()]));
    } else if (action == 2) {
        frame->first = storage::FrameKind{byte};
    } else if (action == 3) {
        payload.resize(place);
    } else if (!payload.empty()) {
        payload[place % payload.size()] = static_cast<char>(byte);
    }
}

}  // namespace

void fuzz(std::string_view input) {
    // It is never destroyed, since the engine's own statics may go first.
    static Scene& scene = *new Scene;
    if (scene.replica.db->replication().position() != scene.start) scene.rewind();

    storage::Decoder in(input);
    const std::size_t choice = in.number<std::uint8_t>() % 3;
    if (choice == scene.streams.size()) return apply_stream(scene.replica, in.rest());
    Frames frames = scene.streams[choice];
    while (in.rest().size() >= 4) edit(frames, in);
    try {
        apply_stream(scene.replica, framed(frames));
        scene.replica.db->reclaim();
    } catch (const Error&) {
        scene.rewind();
        throw;
    }
}

}  // namespace eindb

/// The databases stay open, each with a sleeping thread. After many reopenings, LeakSanitizer can
/// miss what such a thread holds on its stack, probably because thread ids have wrapped around.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:storage::pause_for"; }
