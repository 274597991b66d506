// What a failure tells about its request, and whether another attempt is worth making.

import { ConnectionError, type EindbError, ServerError } from "./errors.js";

/** Refusals that may come before the server has looked for an earlier copy of a write. */
const BEFORE_THE_KEY = ["unauthorized", "forbidden", "cancelled", "timeout", "proxy"];

interface NetworkFault {
  message?: string;
  code?: string;
  syscall?: string;
  /** One for each address of a host that has several. */
  errors?: NetworkFault[];
}

/** Why `fetch` failed, which Node tells and browsers do not. */
export function networkFault(failure: unknown): NetworkFault | undefined {
  const fault = (failure as { cause?: NetworkFault } | null | undefined)?.cause;
  return fault?.errors?.[0] ?? fault;
}

/** Whether the reply was lost, or the server was busy. */
export function isTransient(error: unknown): error is EindbError {
  return error instanceof ServerError ? error.code === "busy" : error instanceof ConnectionError;
}

/** Whether this failure of a retry is silent on what became of the earlier copies of a write. */
export function leavesDoubt(error: unknown, response: Response | undefined): boolean {
  if (response?.headers.has("Eindb-Replayed")) return false;
  return error instanceof ServerError && BEFORE_THE_KEY.includes(error.code);
}

/** Whether no connection was made. */
export function neverLeft(error: EindbError): boolean {
  const { syscall, code } = networkFault(error.cause) ?? {};
  return syscall === "getaddrinfo" || syscall === "connect" || code === "UND_ERR_CONNECT_TIMEOUT";
}

/** Node hangs up on a long silence. Another attempt would compute as long, and end the same way. */
export function ranOutOfPatience(error: EindbError): boolean {
  return networkFault(error.cause)?.code === "UND_ERR_HEADERS_TIMEOUT";
}
