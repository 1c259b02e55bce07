// Asking the server. A refusal becomes an Error with the server's own message.

async function answered(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is it still running?");
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `The server is busy or has failed (${response.status}).`);
}

export const get = async (route) => (await answered(`api/${route}`)).json();

export async function post(route, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return (await answered(`api/${route}`, { method: "POST", headers, body: JSON.stringify(body), signal })).json();
}

export async function upload(file, query) {
  const headers = { "Content-Type": "application/octet-stream" };
  return (await answered(`api/table?${new URLSearchParams(query)}`, { method: "POST", headers, body: file })).blob();
}
