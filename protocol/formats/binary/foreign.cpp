#include "protocol/formats/binary/foreign.h"

#include <array>

#include "core/base/error.h"

namespace eindb {
namespace {

using namespace std::string_view_literals;

struct ForeignKind {
    std::string_view what;
    std::string_view advice;
};

constexpr std::string_view as_csv = "save the sheet as CSV";
constexpr std::string_view unpack = "unpack it first; only gzip is read as it is";
constexpr std::string_view through_pandas = "read it with pandas, and save it with to_csv";
constexpr std::string_view through_python =
    "the Python client converts it: run python -m eindb import FILE, or call db.import_file";

constexpr ForeignKind netcdf{"a NetCDF file", through_python};
constexpr ForeignKind hdf5{"an HDF5 or NetCDF-4 file", through_python};
constexpr ForeignKind hdf4{"an HDF4 file", "open it with pyhdf, and save it with numpy.savez"};
constexpr ForeignKind matlab{
    "a MATLAB file", "open it with scipy.io.loadmat or h5py, and save its arrays with numpy.savez"};
constexpr ForeignKind pickle{
    "a Python pickle, such as an old PyTorch checkpoint",
    "pickles can run code, so load it yourself and save it as safetensors or npz"};
constexpr ForeignKind pytorch{"a PyTorch checkpoint (a zipped pickle)", through_python};
constexpr ForeignKind gguf{"a GGUF model", "convert it to safetensors"};
constexpr ForeignKind xls{"an Excel workbook (xls)", as_csv};
constexpr ForeignKind xlsx{"an Excel workbook (xlsx)", as_csv};
constexpr ForeignKind ods{"an OpenDocument spreadsheet", as_csv};
constexpr ForeignKind parquet{"a Parquet file", through_python};
constexpr ForeignKind arrow{"an Arrow (Feather) file", through_pandas};
constexpr ForeignKind sqlite{"an SQLite database", through_pandas};
constexpr ForeignKind r_data{"an R data file", "load it in R, and save it with write.csv"};
constexpr ForeignKind zarr{"a zipped Zarr store", through_python};
constexpr ForeignKind tiff{"a TIFF image", through_python};
constexpr ForeignKind picture{"a PNG or JPEG image",
                              "open it with Pillow, and save it with numpy.save"};
constexpr ForeignKind packed{"a compressed file", unpack};
constexpr ForeignKind zipped{"a zip archive of other files than arrays", unpack};
constexpr ForeignKind lfs{"a Git LFS pointer", "fetch the file itself with git lfs pull"};

struct ForeignSign {
    std::string_view text;
    const ForeignKind* kind;
};

/// No table starts with any of these.
constexpr auto file_signatures = std::to_array<ForeignSign>({
    {"CDF\x01", &netcdf},
    {"CDF\x02", &netcdf},
    {"CDF\x05", &netcdf},
    {"\x89HDF\r\n\x1A\n", &hdf5},
    {"\x0E\x03\x13\x01", &hdf4},
    {"MATLAB 5.0 MAT-file", &matlab},
    {"MATLAB 7.3 MAT-file", &matlab},
    {"\x80\x02", &pickle},
    {"\x80\x03", &pickle},
    {"\x80\x04", &pickle},
    {"\x80\x05", &pickle},
    {"GGUF\x02", &gguf},
    {"GGUF\x03", &gguf},
    {"\xD0\xCF\x11\xE0", &xls},
    {"PAR1\x15", &parquet},
    {"ARROW1\0"sv, &arrow},
    {"SQLite format 3\0"sv, &sqlite},
    {"X\n\0\0\0"sv, &r_data},
    {"RDX2\nX\n\0"sv, &r_data},
    {"RDX3\nX\n\0"sv, &r_data},
    {"II*\0"sv, &tiff},
    {"II+\0"sv, &tiff},
    {"MM\0*"sv, &tiff},
    {"MM\0+"sv, &tiff},
    {"\x89PNG\r\n", &picture},
    {"\xFF\xD8\xFF", &picture},
    {"BZh91AY&SY", &packed},
    {"\xFD\x37zXZ", &packed},
    {"\x28\xB5\x2F\xFD", &packed},
    {"7z\xBC\xAF", &packed},
    {"version https://git-lfs", &lfs},
});

/// How the names of files in an archive end. NumPy ends all of its own in ".npy".
constexpr auto archive_endings = std::to_array<ForeignSign>({
    {"xl/workbook.xml", &xlsx},
    {"META-INF/manifest.xml", &ods},
    {"/data.pkl", &pytorch},
    {".zarray", &zarr},
    {"zarr.json", &zarr},
    {".csv", &zipped},
    {".tsv", &zipped},
    {".mtx", &zipped},
});

[[noreturn]] void refuse_kind(const ForeignKind& kind) {
    fail(ErrorCode::bad_request, "this is {}, which is not read; {}", kind.what, kind.advice);
}

}  // namespace

void refuse_foreign_file(std::string_view head) {
    for (const ForeignSign& signature : file_signatures) {
        if (head.starts_with(signature.text)) refuse_kind(*signature.kind);
    }
}

void refuse_foreign_archive(std::string_view file_name) {
    for (const ForeignSign& ending : archive_endings) {
        if (file_name.ends_with(ending.text)) refuse_kind(*ending.kind);
    }
}

}  // namespace eindb
