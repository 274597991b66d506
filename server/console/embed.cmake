# Writes the definition of console_files() to OUTPUT. Run it with cmake -DOUTPUT=... -P.
set(folder "${CMAKE_CURRENT_LIST_DIR}/static")
file(GLOB names RELATIVE "${folder}" "${folder}/*")

set(entries "")
foreach(name IN LISTS names)
  file(READ "${folder}/${name}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${bytes}")
  string(APPEND entries "        {\"${name}\", \"${escaped}\"sv},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"server/console/files.h\"

std::span<const eindb::server::ConsoleFile> eindb::server::console_files() {
    using namespace std::string_view_literals;
    static constexpr ConsoleFile files[] = {
${entries}    };
    return files;
}
")
