/** The array that holds the elements of each dtype. */
export interface Elements {
  bool: Uint8Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  float16: Float32Array;
  bfloat16: Float32Array;
  float32: Float32Array;
  float64: Float64Array;
  /** Real and imaginary parts in turn. */
  complex64: Float32Array;
  complex128: Float64Array;
  string: string[];
  /** Counts of the unit, where NaT is -(2n ** 63n). */
  [time: `${"datetime64" | "timedelta64"}[${string}]`]: BigInt64Array;
}

export type DType = keyof Elements;
export type TypedArray = Exclude<Elements[DType], string[]>;

/** The elements are in row-major order. */
export type DenseTensor<D extends DType = DType> = D extends DType
  ? { layout?: "dense"; dtype: D; shape: number[]; data: Elements[D] }
  : never;

/** Entry `i` lies at `coords[axis * count + i]` on each axis, where `count` is that of the entries. */
export type SparseTensor<D extends DType = DType> = D extends DType
  ? { layout: "sparse"; dtype: D; shape: number[]; coords: BigInt64Array; data: Elements[D] }
  : never;

export type Tensor<D extends DType = DType> = DenseTensor<D> | SparseTensor<D>;

export type Scalar = boolean | number | bigint | string;

/** What a program replies. */
export type Value = null | Scalar | Tensor | Value[] | { [key: string]: Value };

/** What can be sent: plain arrays and objects go as JSON does. */
export type Input =
  | null
  | Scalar
  | Tensor
  | TypedArray
  | Uint8ClampedArray
  | readonly Input[]
  | { readonly [key: string]: Input };
