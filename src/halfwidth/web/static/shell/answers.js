// An answer of the server that is tied to its question, and is withdrawn when that changes.

import { showCommand } from "./messages.js";
import { ask, connection, Refusal } from "./server.js";
import { study } from "./study.js";
import { computed, onActivated, onDeactivated, onScopeDispose, ref, shallowReactive, watch } from "./vue.js";

// A judgement: a quicker answer would only make the figures flicker, and a slower one is a wait.
const VEIL_AFTER_MS = 250;

/**
 * Ask `route`, again whenever the question or the study's files change.
 *
 * `question` is a function that gives the body, or null while there is nothing to ask. Without it
 * the request is a GET. The options:
 * - on: the keys of `study.versions` on which the answer depends. By default, all.
 * - live: for sliders. A request is not aborted, and the latest question is put once it is back.
 * - manual: only `ask()` asks. A change aborts the request, clears the answer and sets `dropped`.
 * - method: with "GET", the question goes as the query.
 * - file: a function that gives a file to send. The question then goes as the query too.
 *
 * The result is reactive. `value` answers the present question or is null. `shown` is the last
 * answer, to keep a layout in place while `waiting`; it must be veiled while `outdated`.
 */
export function useAnswer(route, question, { on, live = false, manual = false, method, file } = {}) {
  const answer = shallowReactive({
    value: null, shown: null, error: null, findings: [], waiting: false, outdated: false, dropped: false,
    ask: put, cancel: () => withdraw(),
  });
  const body = computed(() => JSON.stringify(question ? (question() ?? null) : {}));
  const files = computed(() => JSON.stringify((on ?? Object.keys(study.versions)).map((key) => study.versions[key])));
  const isVisible = ref(true);
  let request = null, veil = null, isUnreached = false;

  function settle(found) {
    clearTimeout(veil);
    veil = null;
    const blank = { value: null, shown: null, error: null, findings: [], waiting: false, outdated: false };
    Object.assign(answer, blank, found);
  }

  function withdraw(dropped = false) {
    request?.abort();
    request = null;
    settle({ dropped });
  }

  function wait() {
    Object.assign(answer, { value: null, error: null, findings: [], waiting: true, dropped: false });
    veil ??= setTimeout(() => (answer.outdated = true), VEIL_AFTER_MS);
  }

  async function put() {
    if (body.value === "null") return withdraw();
    request?.abort();
    const own = (request = new AbortController()), text = body.value, versions = files.value;
    const given = JSON.parse(text), isQuery = !question || method === "GET";
    let found;
    wait();
    try {
      const options = { signal: own.signal, query: isQuery || file ? given : {} };
      const value = await ask(route, file ? file() : isQuery ? undefined : given, options);
      found = { value, shown: value };
    } catch (error) {
      if (own.signal.aborted) return;
      if (!(error instanceof Refusal)) throw error;
      isUnreached = error.status === 0;
      found = { error: error.message, findings: error.findings };
    }
    if (request !== own) return;
    request = null;
    if (text !== body.value || versions !== files.value) {
      // A slider has moved on. Its curves may follow it, if they are of the same model.
      if (found.shown && versions === files.value) settle({ shown: found.shown, outdated: answer.outdated });
      return put();
    }
    settle(found);
    if (manual && found.value?.command) showCommand(found.value.command);
  }

  function onChange() {
    if (manual) return withdraw(answer.dropped || answer.waiting || answer.value !== null);
    if (!live) request?.abort();
    if (!live) request = null;
    wait();
  }

  // The answer is withdrawn at once, but several changes in one event make one request.
  watch([body, files], onChange, { flush: "sync" });
  if (!manual) {
    wait();
    const isDue = () => isVisible.value && answer.waiting && (request === null || body.value === "null");
    watch([body, files, isVisible], () => isDue() && put(), { immediate: true });
    watch(() => answer.waiting, () => isDue() && put());
    watch(() => connection.returns, () => isUnreached && answer.error !== null && wait());
  }
  onActivated(() => (isVisible.value = true));
  onDeactivated(() => (isVisible.value = false));
  onScopeDispose(withdraw);
  return answer;
}
