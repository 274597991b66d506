#pragma once

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/parse_number.h"
#include "server/base/text.h"
#include "storage/base/clock.h"

namespace eindb::server {

/// Declares the flags of one command, each of which is also `EINDB_NAME` in the environment.
class Flags {
public:
    explicit Flags(CLI::App& command) : command_(&command) {
        command.footer("Each flag is also a variable: --read-token is EINDB_READ_TOKEN.");
    }

    void heading(std::string text) { heading_ = std::move(text); }

    template <class Value>
    CLI::Option* value(const std::string& name, Value& value, const std::string& help) {
        return finish(command_->add_option("--" + name, value, help))->capture_default_str();
    }

    CLI::Option* value(const std::string& name, storage::Seconds& time, const std::string& help) {
        const auto set = [&time](double seconds) { time = storage::Seconds(seconds); };
        return finish(command_->add_option_function<double>("--" + name, set, help))
            ->default_str(fmt::format("{}", time.count()));
    }

    CLI::Option* toggle(const std::string& name, bool& value, const std::string& help) {
        return finish(command_->add_flag("--" + name, value, help));
    }

    /// For what guards the server, which an unset shell variable must not leave open.
    void guard(const std::string& name, std::string& text, const std::string& help) {
        const auto check = [](const std::string& given) {
            return trim(given).empty() ? "the value is empty" : "";
        };
        guards_.insert(value(name, text, help)->check(CLI::Validator(check, "")));
    }

    /// Gives each flag that the command line left out the value of its variable. CLI11 can do
    /// that too, but its newer versions drop a value that is not valid without a word.
    void read_environment() const {
        for (CLI::Option* option : options_) {
            const std::string variable = variable_of(*option);
            const char* const found = std::getenv(variable.c_str());
            if (found == nullptr || option->count() > 0) continue;

            // A secret that was made with `echo`, or a file saved on Windows, leaves a line end.
            std::string text = found;
            text.erase(text.find_last_not_of("\r\n") + 1);
            if (text.empty() && !guards_.contains(option)) continue;
            // Kubernetes sets this in every pod of a namespace that has a service named eindb.
            if (variable == "EINDB_PORT" && text.starts_with("tcp://")) continue;
            try {
                option->add_result(text)->run_callback();
            } catch (const CLI::ParseError& error) {
                throw CLI::ValidationError(variable, error.what());
            }
        }
    }

    template <class Count>
    CLI::Option* count(const std::string& name, Count& count, const std::string& help,
                       double least = 1, double most = 1e18) {
        return value(name, count, help)->check(between(least, most))->type_name("N");
    }

    template <class Time>
    CLI::Option* seconds(const std::string& name, Time& seconds, const std::string& help,
                         double least = 0) {
        return value(name, seconds, help)->check(between(least, 1e8))->type_name("SECONDS");
    }

    /// Takes "7d", "1.5h", "30 minutes" and plain seconds.
    CLI::Option* duration(const std::string& name, storage::Seconds& seconds,
                          const std::string& help) {
        return value(name, seconds, help)
            ->transform(CLI::Validator(duration_in_seconds, ""))
            ->check(between(0, 1e10))
            ->type_name("TIME");
    }

    /// Takes "4GiB", "512Mi", "1.5G", "500MB" and plain bytes.
    template <class Count>
    CLI::Option* size(const std::string& name, Count& bytes, const std::string& help,
                      double least = 1, double most = 1e18) {
        return value(name, bytes, help)
            ->transform(CLI::Validator(size_in_bytes, ""))
            ->check(between(least, most))
            ->type_name("SIZE")
            ->default_str(size_text(bytes));
    }

private:
    CLI::Option* finish(CLI::Option* option) {
        return options_.emplace_back(option)->group(heading_);
    }

    static std::string variable_of(const CLI::Option& option) {
        std::string variable = "EINDB_" + option.get_lnames().front();
        std::transform(variable.begin(), variable.end(), variable.begin(),
                       [](unsigned char c) { return c == '-' ? '_' : std::toupper(c); });
        return variable;
    }

    static CLI::Validator between(double least, double most) {
        const auto check = [=](const std::string& text) -> std::string {
            const auto number = parse_number<double>(text);
            if (number && *number >= least && *number <= most) return {};
            return fmt::format("{} is not a number from {} to {}", text, least, most);
        };
        return {check, ""};
    }

    static std::string size_in_bytes(std::string& text) {
        const std::size_t unit_at = std::min(text.find_first_not_of("0123456789."), text.size());
        const std::string_view unit = trim(std::string_view(text).substr(unit_at));
        auto bytes = parse_number<double>(std::string_view(text).substr(0, unit_at));

        double scale = unit.empty() || equals_ignoring_case(unit, "B") ? 1 : 0;
        double binary = 1;
        double decimal = 1;
        for (const std::string prefix : {"K", "M", "G", "T"}) {
            binary *= 1024;
            decimal *= 1000;
            if (equals_ignoring_case(unit, prefix + "B")) scale = decimal;
            for (const char* ending : {"iB", "i", ""}) {
                if (equals_ignoring_case(unit, prefix + ending)) scale = binary;
            }
        }
        if (!bytes || scale == 0)
            return fmt::format("{} is not a size such as 512MiB or 4GiB", text);
        text = fmt::format("{:.0f}", *bytes * scale);
        return {};
    }

    static std::string duration_in_seconds(std::string& text) {
        const std::map<std::string_view, double> units{
            {"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}, {"weeks", 604800}};
        const std::size_t unit_at = std::min(text.find_first_not_of("0123456789."), text.size());
        const std::string_view unit = trim(std::string_view(text).substr(unit_at));
        const auto count = parse_number<double>(std::string_view(text).substr(0, unit_at));
        for (const auto& [name, seconds] : units) {
            // "1M" may well mean a month.
            if (!count || unit == "M" || !starts_with_ignoring_case(name, unit)) continue;
            text = fmt::format("{}", *count * (unit.empty() ? 1 : seconds));
            return {};
        }
        return fmt::format("{} is not a time such as 90s, 30m, 12h, 7d or 4w", text);
    }

    static std::string size_text(std::uint64_t bytes) {
        std::string_view unit;
        for (const std::string_view larger : {"KiB", "MiB", "GiB", "TiB"}) {
            if (bytes % 1024 != 0) break;
            bytes /= 1024;
            unit = larger;
        }
        return fmt::format("{}{}", bytes, unit);
    }

    CLI::App* command_;
    std::string heading_ = "Options";
    std::vector<CLI::Option*> options_;
    std::set<const CLI::Option*> guards_;
};

}  // namespace eindb::server
