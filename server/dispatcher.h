#pragma once

#include "server/http/exchange.h"
#include "server/request/shared.h"

namespace eindb::server {

/// Takes each request through the access rules to its route, turns failures into responses, and
/// keeps the log and the metrics.
class Dispatcher final : public http::Application {
public:
    explicit Dispatcher(Shared& shared) : shared_(&shared) {}

    void handle(http::Exchange& exchange) override { answer(exchange, nullptr); }
    void refuse(http::Exchange& exchange, const Error& error) override { answer(exchange, &error); }

private:
    void answer(http::Exchange& exchange, const Error* refusal);

    Shared* shared_;
};

}  // namespace eindb::server
