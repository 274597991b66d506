# The script that eindb_embed runs, with its arguments as variables.
file(GLOB names RELATIVE "${FOLDER}" "${FOLDER}/*.*")

set(entries "")
foreach(name IN LISTS names)
  file(READ "${FOLDER}/${name}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${bytes}")
  string(APPEND entries "        {\"${name}\", \"${escaped}\"sv},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"${HEADER}\"

using Files = decltype(${FUNCTION}());

Files ${FUNCTION}() {
    using namespace std::string_view_literals;
    static constexpr Files::value_type files[] = {
${entries}    };
    return files;
}
")
