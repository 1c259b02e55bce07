// The model that is explored, and the setting of its inputs. The address holds all that is chosen.

import { computed, go, ref, shallowRef, study, toRaw, useAnswer, useLinked, watch } from "../shell/kit.js";

export const description = useAnswer("model", () => (study.versions.model ? {} : null), { on: ["model"], method: "GET" });

/** While a new model is being fetched, this is still the earlier one, and nothing is asked of it. */
export const model = computed(() => description.shown);

/** Whether that is the present model, so that it can be asked. */
export const isCurrent = computed(() => description.value !== null && description.value === model.value);

const linked = {
  row: useLinked("row", {}),
  held: useLinked("held", null),
  level: useLinked("level", null),
  blocks: useLinked("blocks", {}),
};

/**
 * What the server is asked: the `row`, in which some inputs were `moved`, and which it completes.
 * `kept` are the parts that were typed before, which do not make room for the next.
 */
export const request = shallowRef(null);

/** The labels of the inputs whose values were lost, since they do not suit this model. */
export const lost = ref([]);
export const isNewModel = ref(false);

let shownRow = null, isAnswered = true;

const isNumber = (value) => typeof value === "number" && Number.isFinite(value);
const entry = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);

function suits(input, value) {
  if (input.kind === "number") return isNumber(value);
  if (input.kind === "text") return input.categories.includes(value);
  return typeof value === "string" && (input.kind === "date" ? !Number.isNaN(Date.parse(value)) : value !== "");
}

export const row = computed(() => Object.fromEntries((model.value?.inputs ?? []).map((input) => {
  const value = entry(linked.row.value, input.name);
  return [input.name, suits(input, value) ? value : model.value.start[input.name]];
})));

export const held = computed(() => {
  const names = Array.isArray(linked.held.value) ? linked.held.value : (model.value?.covariates ?? []);
  return names.filter((name) => model.value?.inputs.some((input) => input.name === name));
});

export const level = computed({
  get: () => (linked.level.value > 0 && linked.level.value < 1 ? Number(linked.level.value) : model.value?.level),
  set: (value) => (linked.level.value = value),
});

export const blocks = computed(() => Object.fromEntries(Object.entries(linked.blocks.value).filter(
  ([name, label]) => model.value && entry(model.value.blocks, name)?.includes(label))));

export function chooseBlock(name, label) {
  const others = Object.entries(blocks.value).filter(([other]) => other !== name);
  linked.blocks.value = Object.fromEntries(label === null ? others : [...others, [name, label]]);
}

function show(values) {
  shownRow = values;
  linked.row.value = values;
}

function ask(values, more = {}) {
  isAnswered = false;
  request.value = { row: values, moved: [], change: "slid", kept: [], ...more };
}

/** `change` is "slid" or "typed". */
export function move(values, change = "slid") {
  const last = request.value, names = Object.keys(values);
  // One drag starts from one recipe, so that going back restores the proportions of the others.
  const isSameDrag = change === "slid" && last.change === "slid" && `${last.moved}` === `${names}`;
  const unanswered = isAnswered ? [] : last.moved;
  const typedBefore = change === "typed" && last.change === "typed" ? [...last.kept, ...last.moved] : [];
  const moved = [...new Set([...unanswered, ...names])], kept = [...new Set(typedBefore)];
  ask({ ...(isSameDrag ? last.row : row.value), ...values }, { moved, change, kept });
  show({ ...row.value, ...values });
}

export const rescale = () => ask(row.value, { change: "rescaled" });

/** Take the row as the server has completed it. A `late` answer must not undo what was set since. */
export function follow(found, { late }) {
  const { moved, kept } = request.value;
  const followers = model.value.followers.filter((name) => !moved.includes(name) && !kept.includes(name));
  const values = late ? { ...row.value, ...Object.fromEntries(followers.map((name) => [name, found[name]])) } : found;
  isAnswered = !late;
  if (JSON.stringify(values) !== JSON.stringify(row.value)) show(values);
}

export function hold(name, isHeld) {
  linked.held.value = [...held.value.filter((other) => other !== name), ...(isHeld ? [name] : [])];
  ask(row.value);
}

export function startOver() {
  linked.held.value = null;
  linked.blocks.value = {};
  lost.value = [];
  show({});
  ask(row.value);
}

/** So that a link gives this very setting, even once the model starts elsewhere. */
export const stateRow = () => show(row.value);

function restore() {
  const given = linked.row.value, isBlank = !Object.keys(given).length;
  const unsuited = model.value.inputs.filter((input) => !isBlank && !suits(input, entry(given, input.name)));
  lost.value = unsuited.map((input) => input.label);
  ask(row.value);
}

watch(model, (now) => now && restore(), { flush: "sync" });
watch(linked.row, (values) => model.value && toRaw(values) !== shownRow && restore(), { flush: "sync" });
watch(() => study.versions.model, (now, before) => (isNewModel.value = Boolean(now && before)));

/** An input that `values` lacks stays as it is. */
export function openInExplore(values) {
  const given = Object.entries(values).filter(([, value]) => value !== null);
  go("explore/profiler", { row: { ...row.value, ...Object.fromEntries(given) } });
}

export const currentRow = () => (model.value ? row.value : null);
export const heldInputs = () => held.value;
