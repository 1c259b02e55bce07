// The outcomes of a model's tests, summed up in a few words.

export const answerOf = (target, key) => target.answers.find((own) => own.key === key);

// The outcomes that speak neither for the model nor against it.
const UNDECIDED = ["Unclear", "No fair test", "Not tested"];

/**
 * A `tone` and its `text`, and the places where the intervals `failed`. The first test is the main
 * one. A model that passed it, and missed at one edge, is not to look as bad as a useless one.
 */
export function adviceOn(target) {
  // A model's file has no answers. If its inputs predict nothing, it has a grave finding instead.
  const predicts = answerOf(target, "predicts")?.tone ?? "good", [main] = target.verdicts;
  const failed = target.verdicts.filter((own) => own.tone === "bad").map((own) => own.where);
  const advice = (tone, text) => ({ tone, text, failed });
  if (predicts === "bad" || (target.tone === "bad" && !failed.length)) return advice("bad", "Do not rely on it");
  if (main?.tone === "bad") return advice("bad", "Do not rely on its intervals");
  if (target.tone === "good") return advice("good", "It passed its tests");
  if (predicts !== "good" || main?.tone !== "good") return advice("unsure", "Use it with care");
  if (target.verdicts.every((own) => own.tone === "good" || UNDECIDED.includes(own.word))) {
    return advice("good", "It passed where it could be tested");
  }
  return advice("unsure", "Trust it, but not everywhere");
}
