// Asking the server. Whatever goes wrong becomes a Refusal, with a message for the user.

import { whileBusy } from "./loading.js";
import { reactive } from "./vue.js";

/** `returns` counts the times that the server has come back, so that questions are put again. */
export const connection = reactive({ isLost: false, returns: 0 });

export class Refusal extends Error {
  /** `status` is 0 if the server did not answer at all. `reply` is the JSON of the refusal. */
  constructor(status, reply) {
    super(reply.error ?? `The server is busy or has failed (${status}).`);
    const asFinding = { severity: "bad", message: this.message, remedies: reply.remedies ?? [] };
    Object.assign(this, { status, reply, code: reply.code ?? null, findings: reply.findings ?? [asFinding] });
  }
}

/** A file is read first: the browser reports one that has changed as a failure of the network. */
async function contentOf(body) {
  if (body === undefined) return { method: "GET" };
  if (!(body instanceof Blob)) {
    return { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  }
  try {
    await body.slice(0, 1).arrayBuffer();
  } catch {
    throw new Refusal(400, { error: "The file has changed or moved since you chose it. Choose it again." });
  }
  return { method: "POST", headers: { "Content-Type": "application/octet-stream" }, body };
}

/** The address of a route. Values of `query` that are not text go as JSON, and null ones not at all. */
export function addressOf(route, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  const texts = given.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  return texts.length ? `api/${route}?${new URLSearchParams(texts)}` : `api/${route}`;
}

export async function exchange(route, body, { query, signal, method } = {}, read = (response) => response.json()) {
  const request = { ...(await contentOf(body)), ...(method && { method }), signal };
  let response, reply;
  try {
    response = await fetch(addressOf(route, query), request);
    reply = response.ok ? await read(response) : await response.json().catch(() => ({}));
  } catch (error) {
    if (error.name === "AbortError") throw error;
    connection.isLost = true;
    throw new Refusal(0, { error: "The server does not answer." });
  }
  if (connection.isLost) Object.assign(connection, { isLost: false, returns: connection.returns + 1 });
  if (!response.ok) throw new Refusal(response.status, reply);
  return reply;
}

/** A GET, or with a body (JSON or a file) a POST. Resolves to the reply's JSON. */
export const ask = (route, body, options) => whileBusy(exchange(route, body, options));

/** As `ask`, but the reply is saved as a file. Resolves to the reply's headers. */
export async function download(route, body, { name, ...options } = {}) {
  const read = async (response) => [response.headers, await response.blob()];
  const [headers, content] = await whileBusy(exchange(route, body, options, read));
  const offered = /filename="([^"]+)"/.exec(headers.get("Content-Disposition") ?? "")?.[1];
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name ?? offered ?? "download" }).click();
  // The browser needs the address until the download has begun, and does not say when that is.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return headers;
}
