// Between the elements that users hold and those that travel.

import { narrow, widen } from "./half-floats.js";
import type { DType, Elements, Tensor, TypedArray } from "./tensor.js";

type ArrayType = { new (length: number): TypedArray; readonly name: string };

/** Where several dtypes share an array, a bare one means the first. */
const ARRAYS = new Map<string, ArrayType>([
  ["int8", Int8Array],
  ["int16", Int16Array],
  ["int32", Int32Array],
  ["int64", BigInt64Array],
  ["uint8", Uint8Array],
  ["uint16", Uint16Array],
  ["uint32", Uint32Array],
  ["uint64", BigUint64Array],
  ["float32", Float32Array],
  ["float64", Float64Array],
  ["bool", Uint8Array],
  ["float16", Float32Array],
  ["bfloat16", Float32Array],
  ["complex64", Float32Array],
  ["complex128", Float64Array],
]);

function arrayTypeOf(dtype: string): ArrayType {
  const type = /^(datetime|timedelta)64/.test(dtype) ? BigInt64Array : ARRAYS.get(dtype);
  if (!type) throw new TypeError(`${dtype} is not the full name of a dtype of numbers or times`);
  return type;
}

/** Unlike `instanceof`, this knows the arrays of other frames and of test runners. */
function kindOf(array: ArrayBufferView): string {
  const kind = (array as TypedArray)[Symbol.toStringTag] as string | undefined;
  return kind === "Uint8ClampedArray" ? "Uint8Array" : (kind ?? "plain array");
}

const isHalf = (dtype: DType) => dtype === "float16" || dtype === "bfloat16";

export const partsPerElement = (dtype: DType): number => (dtype.startsWith("complex") ? 2 : 1);

/** `value` if it is a tensor with its elements in their own kind of array, or a vector of them. */
export function asTensor(value: unknown): Tensor | undefined {
  if (ArrayBuffer.isView(value)) {
    const dtype = [...ARRAYS].find(([, type]) => type.name === kindOf(value))?.[0];
    if (!dtype) throw new TypeError(`a ${kindOf(value)} cannot be sent; use another typed array`);
    return { dtype, shape: [(value as TypedArray).length], data: value } as Tensor;
  }
  const { dtype, shape, data } = (value ?? {}) as Partial<Tensor>;
  if (!ArrayBuffer.isView(data)) return undefined;
  if (!dtype || !shape) throw new TypeError("a tensor needs a dtype and a shape beside its data");
  return value as Tensor;
}

/** Room for `count` elements as they travel. A string takes `width` code points. */
export function allocate(dtype: DType, count: number, width = 0): TypedArray {
  if (dtype === "string") return new Uint32Array(count * width);
  if (isHalf(dtype)) return new Uint16Array(count);
  return new (arrayTypeOf(dtype))(count * partsPerElement(dtype));
}

export function fromWire(array: TypedArray, dtype: DType, width = 0): Elements[DType] {
  if (isHalf(dtype)) return widen(array as Uint16Array, dtype);
  if (dtype !== "string") return array;
  return Array.from({ length: array.length / width }, (_, i) => {
    const start = i * width;
    let end = start + width;
    while (end > start && array[end - 1] === 0) end--;
    return String.fromCodePoint(...(array as Uint32Array).subarray(start, end));
  });
}

export function toWire(array: TypedArray, dtype: DType): TypedArray {
  const expected = arrayTypeOf(dtype).name;
  if (kindOf(array) !== expected) {
    throw new TypeError(`elements of ${dtype} come in a ${expected}, not a ${kindOf(array)}`);
  }
  return isHalf(dtype) ? narrow(array as Float32Array, dtype) : array;
}
