#pragma once

#include <string_view>

namespace eindb::server {

/// The parts of the OpenAPI document that no route gives, with the schemas that several share.
inline constexpr std::string_view openapi_frame = R"json({
"openapi": "3.1.0",
"info": {"title": "eindb", "description": "A tensor database.", "license": {"name": "Apache-2.0"}},
"security": [{}, {"token": []}],
"paths": {},
"components": {
  "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
  "schemas": {
    "Object": {"type": "object"},
    "Layout": {"enum": ["dense", "sparse"]},
    "Chain": {"enum": ["sync", "block"]},
    "DType": {"anyOf": [
      {"enum": ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
                "float16", "bfloat16", "float32", "float64", "complex64", "complex128", "string"]},
      {"type": "string", "pattern": "^(datetime|timedelta)64(\\[([YMWDhms]|[munpfa]s)\\])?$",
       "examples": ["datetime64[D]", "timedelta64[ns]"]}]},
    "Shape": {"type": "array", "maxItems": 32, "items": {"type": "integer", "minimum": 0}},
    "Dims": {"type": ["array", "null"], "items": {"type": "string"}},

    "Tensor": {
      "description": "Dense data is flat and row-major; sparse data is [coordinate, value] pairs.",
      "type": "object", "required": ["data"],
      "properties": {
        "layout": {"$ref": "#/components/schemas/Layout"},
        "dtype": {"$ref": "#/components/schemas/DType"},
        "shape": {"$ref": "#/components/schemas/Shape"},
        "data": {
          "description": "A datetime is ISO 8601 text, a timedelta an integer, and NaT null.",
          "type": "array"},
        "halted": {
          "description": "Only in a reply whose data stops before a value that is not finite.",
          "type": "object", "readOnly": true, "required": ["value", "index", "coord"],
          "properties": {"value": {"enum": ["NaN", "Infinity", "-Infinity"]},
                         "index": {"type": "integer"},
                         "coord": {"$ref": "#/components/schemas/Shape"}}}}},
    "TensorInput": {
      "anyOf": [{"$ref": "#/components/schemas/Tensor"}, {"type": "array"}, {"type": "number"},
                {"type": "boolean"}, {"type": "string"}],
      "examples": [[[1, 2, 3], [4, 5, 6]]]},
    "Result": {
      "description": "A tensor, a bare value of rank 0, or from a program any JSON holding them.",
      "anyOf": [{"$ref": "#/components/schemas/Tensor"}, {"type": "array"}, {"type": "object"},
                {"type": "number"}, {"type": "boolean"}, {"type": "string"}, {"type": "null"}]},

    "Info": {
      "type": "object",
      "required": ["name", "layout", "dtype", "shape", "ndim", "size", "nbytes", "stored_bytes",
                   "chunks", "compression", "chain", "version", "commit", "attrs", "dims"],
      "properties": {
        "name": {"type": "string"},
        "layout": {"$ref": "#/components/schemas/Layout"},
        "dtype": {"$ref": "#/components/schemas/DType"},
        "shape": {"$ref": "#/components/schemas/Shape"},
        "ndim": {"type": "integer"},
        "size": {"type": ["integer", "null"]},
        "nbytes": {"type": ["integer", "null"]},
        "stored_bytes": {"type": ["integer", "null"]},
        "chunks": {"type": ["array", "null"], "items": {"type": "integer"}},
        "compression": {"enum": ["auto", "none", "max"]},
        "nnz": {"type": "integer"},
        "chain": {"$ref": "#/components/schemas/Chain"},
        "version": {"type": "integer"},
        "commit": {"type": ["integer", "null"]},
        "attrs": {"type": "object"},
        "dims": {"$ref": "#/components/schemas/Dims"}}},
    "Infos": {"type": "array", "items": {"$ref": "#/components/schemas/Info"}},
    "Commit": {
      "type": "object", "required": ["commit", "tensors"],
      "properties": {"commit": {"type": ["integer", "null"]},
                     "tensors": {"$ref": "#/components/schemas/Infos"},
                     "deleted": {"type": "array", "items": {"type": "string"}}}},

    "Error": {
      "type": "object", "required": ["error"],
      "properties": {"error": {
        "type": "object", "required": ["code", "message"],
        "properties": {"code": {"type": "string"}, "message": {"type": "string"},
                       "line": {"type": "integer"}, "column": {"type": "integer"}}}}}
  }
}
})json";

}  // namespace eindb::server
