"""The server's formats. Written by `./run generate`; do not edit."""

# In a URL these pick a format, so the server would take "a.npy" to mean "a".
URL_ENDINGS = (
    ".json",
    ".npy",
    ".npz",
    ".safetensors",
    ".bin",
    ".mtx",
    ".csv",
    ".tsv",
    ".tns",
    ".txt",
    ".png",
    ".arrow",
    ".parquet",
)

READABLE_ENDINGS = (
    ".json",
    ".npy",
    ".npz",
    ".safetensors",
    ".pack",
    ".bin",
    ".mtx",
    ".csv",
    ".tsv",
    ".tns",
)
