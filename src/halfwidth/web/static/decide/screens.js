import { loadStyle } from "../shell/kit.js";
import { Goal } from "./goal.js";
import { Plan } from "./plan.js";
import { Recipes } from "./recipes.js";
import { Runs } from "./runs.js";

await loadStyle(import.meta.resolve("./decide.css"));

export default [
  { id: "goal", label: "Goal", component: Goal },
  { id: "plan", label: "Plan", component: Plan },
  { id: "runs", label: "Next runs", component: Runs },
  { id: "recipes", label: "Recipes", component: Recipes, needs: "model", readOnly: true },
];
