import { Database } from "./database.js";
import type { ConnectOptions } from "./transport.js";

export type { Arguments } from "./bodies.js";
export type * from "./database.js";
export * from "./errors.js";
export type * from "./tensor.js";
export type { ConnectOptions };

/** Sends nothing yet. `url` may have a path, and in a browser may be relative to the page. */
export function connect(url: string, options?: ConnectOptions): Database {
  return new Database(url, options);
}
