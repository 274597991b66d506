// A source is a tensor that the viewer can ask about: its type, the names of its axes and columns,
// and `run` and `ask`, in whose expressions the tensor is called `x_`.

import { json, query } from "./api.js";
import { exact, reference, toNumber } from "./text.js";

function source({ layout, dtype, shape, dims, attrs }, bodyFor) {
  const isTable = shape.length === 2 && Array.isArray(attrs?.columns);
  const run = (expression, parameters, signal) => query(bodyFor(expression), parameters, signal);
  return {
    layout,
    dtype,
    shape: shape.map(toNumber),
    dims: shape.map((_, axis) => dims?.[axis] ?? `axis ${axis}`),
    labels: isTable ? attrs.columns.map(exact) : null,
    run,
    ask: (expression, signal) => json(run(expression, {}, signal)),
  };
}

/** The local is made first, since it could not take the name of a tensor that has been read. */
export const storedSource = (info, version) =>
  source(info, (expression) => `x_ = None\nx_ = ${reference(info.name, version)}\n${expression}`);

/** A program's result goes back as a parameter, since the program may not be run twice. */
export function receivedSource(tensor) {
  const params = JSON.stringify({ x_: tensor });
  return source(tensor, (text) => `{"query":${JSON.stringify(text)},"params":${params}}`);
}
