#include "core/registry/numpy_names.h"

#include <array>
#include <string>

namespace eindb {
namespace {

struct Lacking {
    std::string_view reason;
    /// Each has a blank on both sides.
    std::string_view names;
};

// A test compares these with the NumPy that it runs with, and with docs/numpy-coverage.md.
constexpr auto lacking = std::to_array<Lacking>({
    {"programs read and write no files or bytes; use the formats of the HTTP API",
     " from_dlpack frombuffer fromfile fromregex fromstring genfromtxt loadtxt memmap savetxt "
     "savez savez_compressed dump dumps tobytes tofile "},
    {"values become text through to_string, f-strings or the format of the reply",
     " array2string array_repr array_str base_repr binary_repr format_float_positional "
     "format_float_scientific get_printoptions printoptions set_printoptions "},
    {"there is no calendar of business days; use weekday and isin",
     " busday_count busday_offset busdaycalendar is_busday "},
    {"tensors hold only bools, numbers of at most 64 bits in each part, times and plain strings",
     " bytes_ char character clongdouble complex256 flexible float128 longdouble object_ rec "
     "recarray record strings void "},
    {"dtypes are named by their bits, as int16 is, and Python's True and False serve",
     " False_ ScalarType True_ byte dtypes long longlong mintypecode sctypeDict short typecodes "
     "typename ubyte uint uintc ulong ulonglong ushort "},
    {"a tensor is a value, with no place or order in memory",
     " getbufsize isfortran little_endian may_share_memory setbufsize shares_memory base "
     "byteswap ctypes data device flags getfield setfield setflags strides to_device view "},
    {"floating-point errors always give NaN or an infinity, without a warning",
     " emath errstate geterr geterrcall seterr seterrcall "},
    {"there is one kind of tensor; use @, block, NaN and the poly functions",
     " asmatrix bmat ma matrix poly1d polynomial "},
    {"there are no iterators over elements; use flatten, indices or broadcast_arrays",
     " broadcast flatiter ndenumerate ndindex nditer nested_iters flat "},
    {"a program cannot make a ufunc; use def or vectorize", " frompyfunc ufunc "},
    {"einsum always searches for its order, which explain=true shows", " einsum_path "},
    {"it is about NumPy itself, and computes nothing",
     " core ctypeslib exceptions f2py get_include info show_config show_runtime test testing "
     "typing "},
    {"random streams are our own; use seed or default_rng, with random and integers",
     " BitGenerator Generator MT19937 PCG64 PCG64DXSM Philox RandomState SFC64 SeedSequence "
     "bytes get_state random_integers ranf sample set_state "},
    {"no sampler for this distribution has been written",
     " hypergeometric logseries noncentral_chisquare noncentral_f vonmises zipf "},
    {"it can only be raised; its code is singular_matrix", " LinAlgError "},
});

}  // namespace

std::string_view without_numpy_prefix(std::string_view name) {
    for (const std::string_view prefix :
         {"np.linalg.", "np.random.", "np.fft.", "np.lib.stride_tricks.", "np."}) {
        if (name.starts_with(prefix)) return name.substr(prefix.size());
    }
    return name;
}

std::optional<std::string_view> why_lacking(std::string_view name) {
    const std::string word = " " + std::string(name) + " ";
    for (const Lacking& group : lacking) {
        if (group.names.find(word) != std::string_view::npos) return group.reason;
    }
    return std::nullopt;
}

}  // namespace eindb
