// The server's format `pack`: a signature, an outline in JSON, and then each tensor's elements.

import { ByteReader } from "./byte-reader.js";
import { allocate, fromWire, partsPerElement, toWire } from "./elements.js";
import { ConnectionError } from "./errors.js";
import type { DType, Tensor, TypedArray, Value } from "./tensor.js";

const MEDIA_TYPE = "application/x-eindb-pack";
const SIGNATURE = Uint8Array.from("\x89EINDB\r\n", (character) => character.charCodeAt(0));

interface TensorOutline {
  layout: "dense" | "sparse";
  dtype: DType;
  shape: number[];
  nnz?: number;
  width?: number;
}

type Outline =
  null | boolean | number | string | Outline[] | { items: [string, Outline][] } | TensorOutline;

const sizeOf = (shape: number[]) => shape.reduce((size, extent) => size * extent, 1);

export function packTensor(tensor: Tensor): Blob {
  const { layout = "dense", dtype, shape } = tensor;
  const count = tensor.data.length / partsPerElement(dtype);
  const outline: TensorOutline = { layout, dtype, shape };
  const arrays = [toWire(tensor.data as TypedArray, dtype)];
  if (tensor.layout === "sparse") {
    if (tensor.coords.length !== count * shape.length) {
      throw new RangeError(
        `${count} entries on ${shape.length} axes do not fit ${tensor.coords.length} coords`,
      );
    }
    outline.nnz = count;
    arrays.unshift(toWire(tensor.coords, "int64"));
  } else if ("coords" in tensor) {
    throw new TypeError('a tensor with coords needs layout: "sparse"');
  } else if (count !== sizeOf(shape)) {
    throw new RangeError(`${count} elements do not fit the shape [${shape.join(", ")}]`);
  }
  const text = new TextEncoder().encode(JSON.stringify(outline));
  const parts = [SIGNATURE, BigUint64Array.of(BigInt(text.length)), text, ...arrays];
  return new Blob(parts as BlobPart[], { type: MEDIA_TYPE });
}

/** A reply that is one tensor, of any rank. */
export function unpackTensor(response: Response): Promise<Tensor> {
  return unpack(response, (outline, reader) => readTensor(outline as TensorOutline, reader));
}

export function unpackValue(response: Response): Promise<Value> {
  return unpack(response, readValue);
}

async function unpack<T>(
  response: Response,
  read: (outline: Outline, reader: ByteReader) => Promise<T>,
): Promise<T> {
  if (response.headers.get("Content-Type") !== MEDIA_TYPE || !response.body) {
    throw new ConnectionError(`the reply from ${response.url} is not eindb's`);
  }
  const reader = new ByteReader(response.body);
  const [, length] = await reader.fill(new BigUint64Array(2));
  const text = new TextDecoder().decode(await reader.fill(new Uint8Array(Number(length))));
  const result = await read(JSON.parse(text) as Outline, reader);
  await reader.finish();
  return result;
}

async function readValue(outline: Outline, reader: ByteReader): Promise<Value> {
  if (outline === null || typeof outline !== "object") return outline;
  if (Array.isArray(outline)) {
    const items: Value[] = [];
    for (const item of outline) items.push(await readValue(item, reader));
    return items;
  }
  if ("items" in outline) {
    const members: [string, Value][] = [];
    for (const [key, item] of outline.items) members.push([key, await readValue(item, reader)]);
    return Object.fromEntries(members);
  }
  return unwrap(await readTensor(outline, reader));
}

async function readTensor(outline: TensorOutline, reader: ByteReader): Promise<Tensor> {
  const { layout, dtype, shape, nnz = sizeOf(shape), width } = outline;
  if (!shape.every(Number.isSafeInteger)) {
    throw new RangeError("the tensor has an extent beyond 2^53, which a number cannot hold");
  }
  const places =
    layout === "sparse"
      ? { layout, coords: await reader.fill(new BigInt64Array(nnz * shape.length)) }
      : {};
  const data = fromWire(await reader.fill(allocate(dtype, nnz, width)), dtype, width);
  return { dtype, shape, ...places, data } as Tensor;
}

/** At rank 0, JavaScript's own value, if it has one for the dtype. */
function unwrap(tensor: Tensor): Value {
  if (tensor.shape.length > 0 || /^(complex|datetime|timedelta)/.test(tensor.dtype)) return tensor;
  return tensor.dtype === "bool" ? tensor.data[0] !== 0 : tensor.data[0]!;
}
