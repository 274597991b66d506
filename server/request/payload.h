#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace eindb::server {

inline constexpr std::string_view json_type = "application/json";

/// What a body holds, for the API's description.
struct Payload {
    struct Form {
        std::string_view media_type{};
        /// The name of its schema, if it has one.
        std::string_view schema{};
    };
    enum class Formats : std::uint8_t { none, readable, writable, archives };

    /// Those without a media type are unused.
    std::array<Form, 3> forms{};
    /// The file formats that it also comes in.
    Formats formats = Formats::none;
    /// A JSON object of the schemas that only this payload needs, by name.
    std::string_view schemas{};

    constexpr bool is_none() const { return forms.front().media_type.empty(); }
};

constexpr Payload json_payload(std::string_view schema, std::string_view schemas = {}) {
    return {.forms = {{{json_type, schema}}}, .schemas = schemas};
}

/// Those that several files of routes take or give.
namespace payload {

inline constexpr Payload none{};
inline constexpr Payload bytes{.forms = {{{"*/*"}}}};
inline constexpr Payload object = json_payload("Object");
inline constexpr Payload info = json_payload("Info");
inline constexpr Payload commit = json_payload("Commit");
inline constexpr Payload result{.forms = {{{json_type, "Result"}}},
                                .formats = Payload::Formats::writable};

}  // namespace payload
}  // namespace eindb::server
