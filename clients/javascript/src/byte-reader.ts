import { ConnectionError } from "./errors.js";

/** Takes a reply's bytes, as they arrive, into arrays of known sizes. */
export class ByteReader {
  readonly #source: ReadableStreamDefaultReader<Uint8Array>;
  #unread: Uint8Array = new Uint8Array();

  constructor(stream: ReadableStream<Uint8Array>) {
    this.#source = stream.getReader();
  }

  async fill<View extends ArrayBufferView>(view: View): Promise<View> {
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    for (let filled = 0; filled < bytes.length;) {
      if (this.#unread.length === 0 && !(await this.#pull())) throw cutShort();
      const piece = this.#unread.subarray(0, bytes.length - filled);
      bytes.set(piece, filled);
      filled += piece.length;
      this.#unread = this.#unread.subarray(piece.length);
    }
    return view;
  }

  /** Waits for the reply's proper end, which also frees its connection. */
  async finish(): Promise<void> {
    while (await this.#pull());
  }

  async #pull(): Promise<boolean> {
    const { done, value } = await this.#source.read().catch((cause: unknown) => {
      throw cutShort(cause);
    });
    if (!done) this.#unread = value;
    return !done;
  }
}

function cutShort(cause?: unknown): ConnectionError {
  return new ConnectionError(
    "the reply halted before its end: the connection broke, or computing the rest failed",
    { cause },
  );
}
