// Reading the server's verdict on the model of one result.

export const answerOf = (target, key) => target.answers.find((own) => own.key === key);

/** The report's advice as its `tone` and `text`, and the places where the intervals `failed`. */
export function adviceOn({ tone, advice, verdicts }) {
  return { tone, text: advice, failed: verdicts.filter((own) => own.tone === "bad").map((own) => own.where) };
}
