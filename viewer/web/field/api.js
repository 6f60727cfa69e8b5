// The server's calls; calls.go has the other end.

import { toast } from "../dom.js";

/** The server answered, and its answer is no. Any other failure means that it could not be reached. */
export class Refusal extends Error {}

export class Api {
  #url;
  #query;

  /**
   * @param {URL} url
   * @param {string | null} items see contents.js
   */
  constructor(url, items) {
    this.#url = url;
    this.#query = items ? `?items=${items}` : "";
  }

  /** @param {string} name of a call, or of the socket */
  address(name) {
    return new URL(name + this.#query, this.#url);
  }

  /**
   * @param {string} name
   * @param {unknown} question
   */
  async post(name, question) {
    const response = await fetch(this.address(name), { method: "POST", body: JSON.stringify(question) });
    if (!response.ok) throw new Refusal((await response.text()).trim());
    return response;
  }

  /**
   * Has the server keep a simulation's newest step until the signal comes.
   * @param {AbortSignal} signal
   * @returns {Promise<{ticket: number, step: number}>}
   */
  async hold(signal) {
    const response = await fetch(this.address("hold"), { signal });
    if (!response.ok || !response.body) throw new Refusal((await response.text()).trim());
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    signal.addEventListener("abort", () => reader.cancel().catch(() => undefined)); // this also keeps the request from being collected
    let line = "";
    for (let done = false; !done && !line.endsWith("\n"); ) {
      const part = await reader.read();
      [line, done] = [line + (part.value ?? ""), part.done];
    }
    return JSON.parse(line);
  }

  /**
   * @template Answer
   * @param {string} name
   * @param {unknown} question
   * @returns {Promise<Answer>}
   */
  async ask(name, question) {
    return (await this.post(name, question)).json();
  }
}

/** @param {unknown} error of a call */
export const explain = (error) => (error instanceof Refusal ? error.message : "oriel cannot be reached. Try again when the connection is back.");

/** @param {unknown} error of a call */
export const complain = (error) => toast(explain(error));

/**
 * Returns a function that runs a task, one at a time and with a pause after each. Calls made meanwhile
 * become one more run, so the last is never lost.
 * @param {() => Promise<unknown>} task which deals with its own failures
 * @param {number} pause in ms
 */
export function paced(task, pause) {
  let [busy, again] = [false, false];
  return async () => {
    again = true;
    if (busy) return;
    busy = true;
    while (again) {
      again = false;
      await task();
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    busy = false;
  };
}
