// The question that all these screens share: what may be tried, and what is wanted.
// In a study it is saved as it is edited. Under `serve` it lives in the address.

import { ask, change, computed, place, reactive, Refusal, showCommand, study, useLinked, watch, whileBusy } from "../shell/kit.js";
import { pins } from "./pins.js";

export { pin } from "./pins.js";

export const newInput = () => ({
  name: "", way: "range", low: null, high: null, step: null, choices: [], value: "", scale: null, whole: false,
  per_batch: false, error: "",
});
export const newAim = (what = "") => ({ what, at: {}, direction: null, value: null, low: null, high: null, passes: null });

export const specOf = (aim) => aim.passes ?? (aim.low === null && aim.high === null ? null : [aim.low, aim.high]);
export const asksSomething = (aim) => aim.direction !== null || specOf(aim) !== null;
const isPlain = (aim) => !Object.keys(aim.at).length;

/**
 * `form` is edited in place, and `known` has the columns of the data. `checked` is the form as the
 * server last saw it, to which the `problems` belong. `error` says why there is no form.
 */
export const question = reactive({
  form: null, known: null, problems: [], spellings: {}, apart: [], plan: {}, candidates: null, checked: null, isSaved: true, error: null,
  pins: computed(() => pins.all),
  /** By name, each spec that has no conditions. */
  specs: computed(() => {
    const aims = (question.form?.aims ?? []).filter((aim) => isPlain(aim) && specOf(aim) !== null);
    return Object.fromEntries(aims.map((aim) => [aim.what, specOf(aim)]));
  }),
  hasGoal: computed(() => question.form?.aims.some(asksSomething) ?? false),
  hasData: computed(() => Boolean(question.known?.inputs.length || question.known?.results.length)),
});

const text = computed(() => JSON.stringify(question.form));
/** Whether the form, as it stands, has been found fit to be asked. */
export const isReady = computed(() => question.checked === text.value && question.isSaved && !question.problems.length);
export const problemIn = (part, index = 0) => question.problems.find((own) => own.part === part && own.index === index);

/** What a request needs in order to ask the question, or null while it cannot be asked. */
export function asked(more = {}) {
  if (!isReady.value) return null;
  return study.readOnly ? { question: question.form, ...more } : more;
}

const linked = study.readOnly ? useLinked("goal", {}) : null;
// `stored` is the question as the study's file or the address has it, and `versions` are the files'.
let stored = null, versions = null, queue = Promise.resolve();

/** One exchange at a time, so that no reply overtakes a later edit. */
function inTurn(work) {
  queue = whileBusy(queue.then(work).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    question.error = error.message;
  }));
  return queue;
}

/** Resolves once every edit so far has been checked and saved, to whether it can be asked. */
export async function settled() {
  await inTurn(send);
  return isReady.value;
}

function take({ known, problems, spellings, apart = [] }, checked) {
  Object.assign(question, { known, problems, spellings, apart, checked, error: null });
}

async function loadSaved({ force = false } = {}) {
  const reply = await ask("decide/question");
  const isNew = force || JSON.stringify(reply.question) !== stored;
  versions = reply.versions;
  Object.assign(question, { plan: reply.plan, apart: reply.apart, candidates: reply.candidates });
  if (isNew) {
    stored = JSON.stringify(reply.question);
    Object.assign(question, { form: reply.question, isSaved: true });
    take(reply, text.value);
  } else if (JSON.stringify(reply.known) !== JSON.stringify(question.known) || question.error) {
    question.checked = null;
    await send();
  }
}

async function loadLinked() {
  stored = JSON.stringify(linked.value);
  const reply = await ask("recipes/question", { question: linked.value }).catch((error) => {
    // A link may have been cut or edited.
    if (error.status === 400) return ask("recipes/question", { question: {} });
    throw error;
  });
  question.form = reply.question;
  take(reply, text.value);
}

/** Without what says nothing, so that a link stays short. */
function shortened(form) {
  const said = (row, blank) => Object.fromEntries(
    Object.entries(row).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(blank[key])));
  const inputs = form.inputs.map((row) => said(row, newInput()));
  const found = {
    ...form,
    inputs: inputs.filter(({ name, way, ...rest }) => way === "fixed" || Object.keys(rest).length),
    aims: form.aims.filter(asksSomething).map((row) => said(row, newAim())),
    results: [],
  };
  return said(found, { inputs: [], mixtures: [], rules: [], results: [], quantities: [], aims: [], confidence: 0.9, costs: {} });
}

async function send({ everywhere = false } = {}) {
  const sent = text.value;
  if (question.form === null || (sent === question.checked && !everywhere)) return;
  const form = JSON.parse(sent);
  if (study.readOnly) {
    stored = JSON.stringify(shortened(form));
    linked.value = JSON.parse(stored);
    return take(await ask("recipes/check", { question: form }), sent);
  }
  const reply = await change("decide/question", { versions, question: form, everywhere }, { quiet: true });
  if (reply === null) return loadSaved({ force: true });
  stored = JSON.stringify(reply.question);
  versions = reply.versions;
  question.isSaved = reply.is_saved;
  if (reply.is_saved && place.section === "decide" && place.screen !== "recipes") showCommand(reply.used_by);
  take(reply, sent);
}

/** Make next runs and recipes both follow the form, where the study's file had them apart. */
export const saveEverywhere = () => inTurn(() => send({ everywhere: true }));

/** `spec` is [low, high] with null for an open end, true or false for a pass or a fail, or null. */
export async function setSpec(name, spec) {
  if (question.form === null) await queue;
  if (question.form === null) return;
  const { aims } = question.form;
  const aim = aims.find((own) => own.what === name && isPlain(own)) ?? aims[aims.push(newAim(name)) - 1];
  const [low, high] = Array.isArray(spec) ? spec : [null, null];
  Object.assign(aim, { low, high, passes: typeof spec === "boolean" ? spec : null });
  await settled();
}

watch(text, () => inTurn(send));

// Reading a long sheet takes a while, so it is not done behind screens that have no use for it.
let loadedFor = null;
watch(
  () => [["decide", "explore"].includes(place.section), JSON.stringify(study.versions), JSON.stringify(linked?.value)],
  ([isNeeded, files, address]) => {
    if (!isNeeded || (files === loadedFor && (!study.readOnly || address === stored))) return;
    loadedFor = files;
    inTurn(study.readOnly ? loadLinked : loadSaved);
  },
  { immediate: true },
);
