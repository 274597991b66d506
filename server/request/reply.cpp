#include "server/request/reply.h"

#include <utility>

#include "server/base/spool.h"
#include "server/request/payload.h"

namespace eindb::server {

Reply Reply::json(int status, std::string document) {
    document += '\n';
    return {.status = status, .media_type = std::string(json_type), .body = std::move(document)};
}

Reply Reply::computed(std::string_view media_type, ByteStream& content) {
    Reply reply{.media_type = std::string(media_type)};
    StreamPtr whole = spool(content);
    if (*whole->length() <= max_kept_reply_bytes) {
        reply.body = read_to_end(*whole);
    } else {
        reply.long_body = std::move(whole);
    }
    return reply;
}

}  // namespace eindb::server
