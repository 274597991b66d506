/** Any failure of a request. `code` is stable, and the message is not. */
export class EindbError extends Error {
  override readonly name: string = "EindbError";

  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The codes with which the server refuses a request. Later servers may have more. */
export type ServerErrorCode =
  | "bad_request"
  | "syntax_error"
  | "shape_mismatch"
  | "type_error"
  | "index_error"
  | "unauthorized"
  | "forbidden"
  | "not_found"
  | "method_not_allowed"
  | "conflict"
  | "cancelled"
  | "version_gone"
  | "precondition_failed"
  | "too_large"
  | "non_finite"
  | "division_by_zero"
  | "singular_matrix"
  | "assertion_failed"
  | "corrupt_data"
  | "internal"
  | "not_implemented"
  | "busy"
  | "timeout"
  | "disk_full"
  | (string & {});

/** The member `error` of a refusal. */
export interface Refusal {
  code: ServerErrorCode;
  message: string;
  line?: number;
  column?: number;
}

/** The server refused the request, and changed nothing. */
export class ServerError extends EindbError {
  override readonly name = "ServerError";
  declare readonly code: ServerErrorCode;
  /** Where in the program the fault is, counted from 1. */
  readonly line: number | undefined;
  readonly column: number | undefined;

  constructor(
    readonly status: number,
    refusal: Refusal,
  ) {
    super(refusal.code, refusal.message);
    this.line = refusal.line;
    this.column = refusal.column;
  }
}

/** No reply came from the server, or it stopped before its end. Nothing has changed. */
export class ConnectionError extends EindbError {
  override readonly name = "ConnectionError";

  constructor(message: string, options?: ErrorOptions) {
    super("connection", message, options);
  }
}

/** A write may or may not have landed. */
export class CommitUnknownError extends EindbError {
  override readonly name = "CommitUnknownError";

  constructor(message: string, options?: ErrorOptions) {
    super("commit_unknown", message, options);
  }
}

/** A write landed, but its reply was lost, and the server could not repeat it. */
export class ReplyLostError extends EindbError {
  override readonly name = "ReplyLostError";

  constructor(readonly commit: number) {
    super("reply_lost", `the write landed as commit ${commit}, but its reply was lost`);
  }
}
