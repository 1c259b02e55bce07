// Asking for the prediction at the setting.

import { question } from "../decide/question.js";
import { computed, useAnswer, watch } from "../shell/kit.js";
import { blocks, follow, held, isCurrent, level, model, request } from "./setting.js";

/** Those of the goal's specs that are about a target of the model, and of the right kind for it. */
export const specs = computed(() => {
  const outputs = model.value?.has_chances ? model.value.outputs : [];
  const given = outputs.filter((own) => Object.hasOwn(question.specs, own.name)).map((own) => [own, question.specs[own.name]]);
  const isSound = ([output, spec]) =>
    (output.is_pass_fail ? typeof spec === "boolean" : Array.isArray(spec) && (spec[0] ?? -Infinity) < (spec[1] ?? Infinity));
  return Object.fromEntries(given.filter(isSound).map(([output, spec]) => [output.name, spec]));
});

/** What every question about the model has, or null while the model is not known. */
export const common = () => (isCurrent.value ? { level: level.value, specs: specs.value } : null);

/** An answer's last result, unless that is of another model than the page describes. */
export const ofThisModel = (answer) => computed(() => (answer.shown?.version === model.value?.version ? answer.shown : null));

export function useProfile({ curves }) {
  const body = () => common() && { ...common(), ...request.value, held: held.value, blocks: blocks.value, curves };
  const answer = useAnswer("profile", body, { on: ["model"], live: true });
  const profile = ofThisModel(answer);
  watch(profile, (found) => found && follow(found.row, { late: answer.value !== found }));
  return { answer, profile };
}
