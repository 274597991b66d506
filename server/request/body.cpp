#include "server/request/body.h"

#include <algorithm>
#include <utility>

#include "protocol/formats/io/gzip.h"
#include "server/base/text.h"

namespace eindb::server {
namespace {

constexpr std::size_t short_body_bytes = std::size_t{64} << 10U;
constexpr std::size_t body_buffer_bytes = std::size_t{256} << 10U;

}  // namespace

/// Ignoring either header would store other values than the client means.
void RequestBody::check_headers() {
    const auto size = exchange_->body_size();
    if (const auto range = exchange_->header("Content-Range");
        range && exchange_->method() != "GET") {
        if (!size || *range != fmt::format("bytes 0-{}/{}", *size - 1, *size)) {
            fail(ErrorCode::bad_request,
                 "an upload cannot be resumed with Content-Range; send all of the file, or write "
                 "part of a tensor with PATCH and slice=");
        }
    }
    if (size == 0U) return;
    for (const std::string_view coding :
         header_items(exchange_->header("Content-Encoding").value_or(""))) {
        if (equals_ignoring_case(coding, "identity")) continue;
        const bool is_gzip =
            equals_ignoring_case(coding, "gzip") || equals_ignoring_case(coding, "x-gzip");
        if (is_gzip && !std::exchange(is_gzipped_, true)) continue;
        fail(ErrorCode::bad_request, "the only Content-Encoding understood is gzip, not '{:.100}'",
             *exchange_->header("Content-Encoding"));
    }
}

void RequestBody::read_if_short() {
    const auto size = exchange_->body_size();
    if (size && *size <= short_body_bytes && !exchange_->header("Expect")) read_start();
}

bool RequestBody::is_empty() {
    open();
    return received_ == 0;
}

ByteSource& RequestBody::decoded() {
    if (!is_gzipped_) return *this;
    if (!inflated_) inflated_ = gunzip(*this);
    return *inflated_;
}

std::optional<std::uint64_t> RequestBody::declared_size() const {
    return is_gzipped_ ? std::nullopt : exchange_->body_size();
}

void RequestBody::skip() {
    if (!start_) read_start();
    while (!next().empty()) {
    }
}

void RequestBody::open() {
    if (start_) return;
    turn_->leave();
    read_start();
    turn_->enter(has_ended_ ? shared_->work : shared_->upload);
}

void RequestBody::read_start() {
    const std::uint64_t size = exchange_->body_size().value_or(short_body_bytes);
    std::string& start = start_.emplace(std::min<std::uint64_t>(size, short_body_bytes), '\0');
    has_ended_ = size == 0;
    while (!has_ended_ && received_ < start.size()) {
        receive(std::as_writable_bytes(std::span(start)).subspan(received_));
    }
    start.resize(received_);
}

std::string_view RequestBody::next() {
    open();
    if (!std::exchange(start_was_given_, true)) return *start_;
    if (has_ended_) return {};
    if (!buffer_) buffer_ = allocate_buffer(body_buffer_bytes);
    const std::size_t count = receive({buffer_.get(), body_buffer_bytes});
    return {reinterpret_cast<const char*>(buffer_.get()), count};
}

std::size_t RequestBody::receive(std::span<std::byte> into) {
    // A reader holds a few times what it has been given, and at most a batch as text and as values.
    const std::size_t held =
        2 * body_buffer_bytes + std::min<std::uint64_t>(4 * received_, 2 * batch_bytes());
    std::size_t count = 0;
    turn_->wait_for_client(held, [&] { count = exchange_->read(into); });
    turn_->restart_clock();
    received_ += count;
    has_ended_ = count == 0 || received_ == exchange_->body_size();
    return count;
}

}  // namespace eindb::server
