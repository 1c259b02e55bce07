// Keeping the rest of the form in step when an input, a result or a quantity gets another name.

import { question } from "./question.js";

/** Typed formulas are left as they are. One that no longer reads says so. */
export function renameEverywhere(from, to) {
  if (!from || !to) return;
  const renamed = (name) => (name === from ? to : name);
  for (const mixture of question.form.mixtures) mixture.parts = mixture.parts.map(renamed);
  for (const aim of question.form.aims) {
    aim.what = renamed(aim.what);
    aim.at = Object.fromEntries(Object.entries(aim.at).map(([name, value]) => [renamed(name), value]));
  }
}
