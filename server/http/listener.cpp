#include "server/http/listener.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <poll.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <list>
#include <memory>
#include <vector>

#include "server/base/log.h"
#include "server/http/connection.h"
#include "server/http/thread_pool.h"

namespace eindb::http {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using AsioError = boost::system::error_code;

/// How often connections are checked for hang-ups and for idleness.
constexpr std::chrono::milliseconds sweep_period{100};
/// This many connections past the limit are told that they are; further ones are just closed.
constexpr std::size_t max_over_limit = 128;
/// One commit may wake a thousand parked requests. This many get a thread at once, and one that is
/// still running at the next sweep no longer counts.
constexpr std::size_t max_resuming = 4;

/// How many descriptors connections may take, so that the database can always open its files.
std::size_t descriptors_for_connections() {
    // The catalog and the segments each keep up to 256 files open, and spills need some too.
    constexpr rlim_t for_files = 640;
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return SIZE_MAX;
    return std::max(limit.rlim_cur - std::min(limit.rlim_cur, for_files), limit.rlim_cur / 4);
}

class AsioListener final : public Listener {
public:
    explicit AsioListener(const TransportOptions& options) {
        context_.options = options;
        const std::size_t descriptors = descriptors_for_connections();
        max_over_limit_ = std::min(max_over_limit, descriptors / 8);
        lacks_descriptors_ = descriptors - max_over_limit_ < options.max_connections;
        if (lacks_descriptors_) {
            context_.options.max_connections = descriptors - max_over_limit_;
            log::info(fmt::format("ulimit -n leaves room for {} connections",
                                  context_.options.max_connections));
        }
        if (!options.tls_certificate.empty()) {
            context_.tls = load_tls_context(options.tls_certificate, options.tls_key);
        }
        try {
            const auto found =
                Tcp::resolver(io_).resolve(options.host, std::to_string(options.port));
            acceptor_ = Tcp::acceptor(io_, found.begin()->endpoint());
        } catch (const boost::system::system_error& error) {
            const bool taken = error.code() == asio::error::address_in_use;
            fail(ErrorCode::bad_request, "cannot listen on {} port {}: {}{}", options.host,
                 options.port, error.code().message(), taken ? "; choose another --port" : "");
        }
        endpoint_ = acceptor_.local_endpoint();
        // OpenSSL writes without MSG_NOSIGNAL.
        std::signal(SIGPIPE, SIG_IGN);
    }

    std::string url() const override {
        const std::string host = endpoint_.address().to_string();
        return fmt::format("{}://{}:{}", context_.tls ? "https" : "http",
                           endpoint_.address().is_v6() ? "[" + host + "]" : host, endpoint_.port());
    }

    bool is_loopback() const override { return endpoint_.address().is_loopback(); }
    std::size_t connection_count() const override { return connection_count_; }
    std::size_t parked_count() const override { return parked_count_; }

    void run(Application& application) override {
        context_.application = &application;
        await_signal();
        sweep();
        io_.run();
    }

private:
    /// Only the listener's thread touches a client, apart from its connection while it is served.
    struct Client {
        int descriptor;
        std::unique_ptr<Connection> connection;
        /// Holds the socket only while it is idle: Asio would wake for every packet of a busy one.
        asio::posix::stream_descriptor watch;
        /// Set while its request is parked. Cancelling it ends the wait.
        std::shared_ptr<asio::steady_timer> alarm{};
        bool is_resuming = false;
        bool seen_hung_up = false;
        bool is_evicted = false;
    };
    using ClientRef = std::list<Client>::iterator;

    void accept() {
        accepting_ = true;
        acceptor_.async_accept([this](const AsioError& error, Tcp::socket socket) {
            accepting_ = false;
            // Out of descriptors, most likely. The next sweep tries again.
            if (error || context_.stopping) return;
            const std::size_t most = context_.options.max_connections;
            const bool must_evict = lacks_descriptors_ && open_count() >= most;
            const bool over_limit = must_evict ? !evict_idle_client() : open_count() >= most;
            if (!over_limit || open_count() < most + max_over_limit_) admit(socket, over_limit);
            // It takes a moment to see that a new connection is idle. So the rest of a burst waits
            // for the next sweep, or it would find none to replace.
            ++accepted_since_sweep_;
            const bool is_burst =
                lacks_descriptors_ && open_count() > most / 2 && accepted_since_sweep_ > most / 4;
            if (!is_burst) accept();
        });
    }

    std::size_t open_count() const { return clients_.size() - evicted_; }

    void admit(Tcp::socket& socket, bool over_limit) {
        try {
            std::string peer = socket.remote_endpoint().address().to_string();
            const int descriptor = socket.release();
            auto connection = Connection::open(descriptor, std::move(peer), over_limit, context_);
            clients_.push_back(
                {descriptor, std::move(connection), asio::posix::stream_descriptor(io_)});
        } catch (const std::exception& error) {
            log::debug(fmt::format("lost a new connection: {}", error.what()));
            return;
        }
        ++connection_count_;
        await_request(std::prev(clients_.end()));
    }

    /// Ends the oldest idle connection, among those that have made a request or else among those
    /// that have not, whichever are more. Returns false if none is idle.
    bool evict_idle_client() {
        std::vector<Client*> used;
        std::vector<Client*> unused;
        for (Client& client : clients_) {
            if (!client.watch.is_open() || client.is_evicted) continue;
            (client.connection->has_answered() ? used : unused).push_back(&client);
        }
        std::vector<Client*>& idle = used.size() > unused.size() ? used : unused;
        std::ranges::sort(idle, {},
                          [](const Client* client) { return client->connection->deadline(); });
        const auto oldest = std::ranges::find_if(
            idle, [](const Client* client) { return !has_event(*client, POLLIN); });
        if (oldest == idle.end()) return false;
        (*oldest)->is_evicted = true;
        ++evicted_;
        (*oldest)->watch.cancel();
        return true;
    }

    static bool has_event(const Client& client, short event) {
        pollfd watched{.fd = client.descriptor, .events = event, .revents = 0};
        return ::poll(&watched, 1, 0) > 0;
    }

    void await_request(ClientRef client) {
        AsioError problem;
        if (context_.stopping || client->watch.assign(client->descriptor, problem)) {
            close(client);
            return;
        }
        client->watch.async_wait(asio::posix::descriptor_base::wait_read,
                                 [this, client](const AsioError& error) {
                                     client->watch.release();
                                     error || client->is_evicted ? close(client) : serve(client);
                                 });
    }

    void park(ClientRef client) {
        const Parked& parked = *client->connection->parked();
        client->alarm = std::make_shared<asio::steady_timer>(io_, parked.deadline);
        const auto wake = [this, alarm = std::weak_ptr(client->alarm)] {
            asio::post(io_, [alarm] {
                if (const auto timer = alarm.lock()) timer->cancel();
            });
        };
        ++parked_count_;
        client->alarm->async_wait(
            [this, client, subscription = parked.subscribe(wake)](const AsioError& /*error*/) {
                --parked_count_;
                client->alarm.reset();
                woken_.push_back(client);
                resume_woken();
            });
    }

    void resume_woken() {
        while (!woken_.empty() && resuming_ < max_resuming) {
            const ClientRef client = woken_.front();
            woken_.pop_front();
            client->is_resuming = true;
            ++resuming_;
            serve(client);
        }
    }

    void take_back(ClientRef client, bool stays_open) {
        if (std::exchange(client->is_resuming, false)) --resuming_;
        if (!stays_open) {
            close(client);
        } else if (client->connection->parked()) {
            park(client);
        } else {
            await_request(client);
        }
        resume_woken();
    }

    void serve(ClientRef client) {
        try {
            threads_.start([this, client] {
                const bool stays_open = serve_requests(*client->connection);
                asio::post(io_, [=, this] { take_back(client, stays_open); });
            });
        } catch (const std::system_error& error) {
            log::error(fmt::format("cannot start a thread for a request: {}", error.what()));
            close(client);
        }
    }

    static bool serve_requests(Connection& connection) {
        try {
            return connection.serve();
        } catch (const std::exception& error) {
            log::error(fmt::format("closing a connection: {}", error.what()));
            return false;
        }
    }

    void close(ClientRef client) {
        if (client->is_evicted) --evicted_;
        clients_.erase(client);
        --connection_count_;
        if (context_.stopping && clients_.empty()) io_.stop();
    }

    void sweep() {
        const Clock::time_point now = Clock::now();
        std::vector<Client*> unanswered;
        for (Client& client : clients_) {
            client.is_resuming = false;
            if (client.alarm && context_.stopping) client.alarm->cancel();
            if (client.watch.is_open()) {
                if (context_.stopping || now >= client.connection->deadline())
                    client.watch.cancel();
            } else if (context_.stopping && now >= drain_deadline_) {
                client.connection->cancel();
                reset_connection(client.descriptor);
            } else {
                unanswered.push_back(&client);
            }
        }
        check_for_hang_ups(unanswered);
        resuming_ = 0;
        resume_woken();
        threads_.reap();
        accepted_since_sweep_ = 0;
        if (context_.stopping && clients_.empty()) io_.stop();
        if (!context_.stopping && !accepting_) accept();

        timer_.expires_after(sweep_period);
        timer_.async_wait([this](const AsioError& error) {
            if (!error) sweep();
        });
    }

    /// Cancels at the second sighting, so that a client which closes its sending side after a
    /// quick request, as netcat does, still gets the answer.
    static void check_for_hang_ups(const std::vector<Client*>& clients) {
        std::vector<pollfd> watched;
        watched.reserve(clients.size());
        for (const Client* client : clients) watched.push_back({client->descriptor, POLLRDHUP, 0});
        if (::poll(watched.data(), watched.size(), 0) <= 0) return;
        for (std::size_t i = 0; i < clients.size(); ++i) {
            Client& client = *clients[i];
            if (watched[i].revents == 0 || !std::exchange(client.seen_hung_up, true)) continue;
            client.connection->cancel();
            if (client.alarm) client.alarm->cancel();
        }
    }

    void await_signal() {
        signals_.async_wait([this](const AsioError& error, int /*number*/) {
            if (error) return;
            drain_deadline_ = Clock::now();
            if (!context_.stopping.exchange(true)) {
                log::info("stopping once the requests under way have ended");
                drain_deadline_ += to_duration(context_.options.drain_seconds);
                acceptor_.close();
            }
            sweep();
            await_signal();
        });
    }

    ConnectionContext context_;
    asio::io_context io_;
    asio::signal_set signals_{io_, SIGINT, SIGTERM};
    asio::steady_timer timer_{io_};
    Tcp::acceptor acceptor_{io_};
    Tcp::endpoint endpoint_;
    bool accepting_ = false;
    std::size_t max_over_limit_ = 0;
    /// Whether it is the system that limits connections. Idle ones then make way for new ones.
    bool lacks_descriptors_ = false;
    /// The clients that have been told to end, and are still listed.
    std::size_t evicted_ = 0;
    std::size_t accepted_since_sweep_ = 0;
    Clock::time_point drain_deadline_;
    std::list<Client> clients_;
    std::atomic<std::size_t> connection_count_ = 0;
    std::atomic<std::size_t> parked_count_ = 0;
    /// Those whose requests are no longer parked, and wait for a thread.
    std::deque<ClientRef> woken_;
    std::size_t resuming_ = 0;
    ThreadPool threads_;
};

}  // namespace

std::unique_ptr<Listener> Listener::open(const TransportOptions& options) {
    return std::make_unique<AsioListener>(options);
}

}  // namespace eindb::http
