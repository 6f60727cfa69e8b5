// Asking the trace panel's server.

/** @param {number} ms */
export function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/**
 * Asks until there is an answer: the recording may not have started, or the connection be down.
 * @template T
 * @param {URL} url
 * @returns {Promise<T>}
 */
export async function ask(url) {
  for (; ; await pause(500)) {
    const answer = await fetch(url).then((response) => response.json()).catch(() => null);
    if (answer) return answer;
  }
}

/**
 * Keeps something up to date with a question that changes. One request runs at a time. If the question has
 * changed meanwhile, or the server was away, another follows.
 * @template T
 * @param {import("./trace-model.js").Model} model
 * @param {URL} url
 * @param {() => object | undefined} question undefined while no answer is wanted
 * @param {(answer: T | undefined) => void | Promise<void>} show
 */
export async function keepAnswered(model, url, question, show) {
  for (let answered = { body: "", edition: "" }, rested = 0; ; await pause(40)) {
    const [body, edition, began] = [JSON.stringify(question()), model.edition, performance.now()];
    if (!body || (body === answered.body && (edition === answered.edition || began < rested))) continue;
    const response = await fetch(url, { method: "POST", body }).catch(() => undefined);
    if (response) answered = { body, edition };
    else await pause(500);
    await show(response?.ok ? await response.json().catch(() => undefined) : undefined);
    // A growing recording changes all the time, and must take only a small share of the server's.
    rested = performance.now() + (model.info.growing ? 1000 + 4 * (performance.now() - began) : 0);
  }
}

/** @typedef {{X: number, Y: number}} Point */
/** @typedef {{Min: Point, Max: Point}} Area */

/**
 * Shows a picture that came in JSON.
 * @param {HTMLCanvasElement} canvas
 * @param {string} png in base 64
 */
export async function showPicture(canvas, png) {
  const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (character) => character.charCodeAt(0))]));
  [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);
}
