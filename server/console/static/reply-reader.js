// Finding the tensors in the JSON of a reply, which may have been cut short. Their values are left
// as text, since only the server looks at them.

/** @import {Type} from "./api.js" */
/**
 * @typedef {object} Tensor
 * @property {Type} type
 * @property {string} items The values or entries that arrived whole, with commas between them.
 * @property {number} count How many those are.
 * @property {boolean} isWhole
 */
/**
 * @typedef {object} Part A value in a reply.
 * @property {string} text
 * @property {Tensor} [tensor]
 * @property {[string, Part][]} [members] Of a list or a dict.
 */

const TENSOR_START =
  /\{"layout":"(dense|sparse)","dtype":"([^"]+)","shape":\[([\d,]*)\],"data":\[/y;
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/y;
const WORD = /[^,\]}\s]+(?=[,\]}\s])/y;

class Reader {
  #text;
  #at = 0;

  /** @param {string} text */
  constructor(text) {
    this.#text = text;
  }

  /**
   * Null if the text ends before anything of the value can be used.
   * @returns {Part | null}
   */
  value() {
    const start = this.#at;
    const part = (found = {}) => ({ text: this.#text.slice(start, this.#at), ...found });
    const head = this.#take(TENSOR_START);
    if (head) return part({ tensor: this.#tensor(head) });
    if (this.#take(/[[{]/y)) return part({ members: this.#members(this.#text[start] === "{") });
    if (this.#take(this.#text[start] === '"' ? STRING : WORD)) return part();
    this.#at = this.#text.length;
    return null;
  }

  /** @param {RegExp} pattern */
  #take(pattern) {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text);
    if (match) this.#at = pattern.lastIndex;
    return match;
  }

  /** @param {boolean} hasKeys */
  #members(hasKeys) {
    /** @type {[string, Part][]} */
    const members = [];
    while (!this.#take(/[\]}]/y)) {
      const key = hasKeys ? this.#take(STRING)?.[0] : `"${members.length}"`;
      const part = key && (!hasKeys || this.#take(/:/y)) && this.value();
      if (!key || !part) break;
      members.push([JSON.parse(key), part]);
      this.#take(/,/y);
    }
    return members;
  }

  /** @param {RegExpExecArray} head @returns {Tensor} */
  #tensor([, layout, dtype, extents]) {
    const text = this.#text;
    const start = this.#at;
    let [end, count, depth] = [start, 0, 1];
    while (depth > 0 && this.#at < text.length) {
      const character = text[this.#at];
      if (character === '"') {
        if (!this.#take(STRING)) this.#at = text.length;
        continue;
      }
      if (character === "[") depth += 1;
      if (character === "]") depth -= 1;
      if ((depth === 1 && character === ",") || (depth === 0 && this.#at > start)) {
        [end, count] = [this.#at, count + 1];
      }
      this.#at += 1;
    }
    this.#take(/\}/y);
    const type = { layout, dtype, shape: extents.match(/\d+/g) ?? [] };
    return { type, items: text.slice(start, end), count, isWhole: depth === 0 };
  }
}

/** @param {string} text As the server writes it: without spaces, and with a newline at its end. */
export const readReply = (text) => new Reader(text).value();
