// Node 20 has no array for floats of 16 bits, so they are held as float32, which is exact.

export type HalfDType = "float16" | "bfloat16";

const SIGN = 0x8000;

function layoutOf(dtype: HalfDType): { unit: number; bias: number; infinity: number } {
  return dtype === "float16"
    ? { unit: 1 << 10, bias: 15, infinity: 0x7c00 }
    : { unit: 1 << 7, bias: 127, infinity: 0x7f80 };
}

const tables: Partial<Record<HalfDType, Float32Array>> = {};

function tableOf(dtype: HalfDType): Float32Array {
  const { unit, bias, infinity } = layoutOf(dtype);
  return (tables[dtype] ??= Float32Array.from({ length: 2 * SIGN }, (_, bits) => {
    const [sign, rest] = [bits & SIGN ? -1 : 1, bits & ~SIGN];
    if (rest >= infinity) return rest === infinity ? sign * Infinity : NaN;
    const exponent = Math.max(Math.floor(rest / unit), 1);
    return sign * (rest / unit - exponent + 1) * 2 ** (exponent - bias);
  }));
}

export function widen(bits: Uint16Array, dtype: HalfDType): Float32Array {
  const table = tableOf(dtype);
  return new Float32Array(bits.length).map((_, i) => table[bits[i]!]!);
}

function roundToEven(x: number): number {
  return x % 1 === 0.5 ? 2 * Math.round(x / 2) : Math.round(x);
}

/** Rounds to nearest. As in the server, a number that would become infinite is refused. */
export function narrow(values: Float32Array, dtype: HalfDType): Uint16Array {
  const { unit, bias, infinity } = layoutOf(dtype);
  const words = new Uint32Array(values.buffer, values.byteOffset, values.length);
  return new Uint16Array(values.length).map((_, i) => {
    const [value, word] = [values[i]!, words[i]!];
    const sign = word >>> 31 ? SIGN : 0;
    if (Number.isNaN(value)) return infinity | (unit / 2);
    if (!Number.isFinite(value)) return sign | infinity;
    const exponent = Math.max(((word >>> 23) & 0xff) - 127 + bias, 1);
    const rest =
      (exponent - 1) * unit + roundToEven(Math.abs(value) * 2 ** (bias - exponent) * unit);
    if (rest >= infinity) throw new RangeError(`${value} is too large for ${dtype}`);
    return sign | rest;
  });
}
