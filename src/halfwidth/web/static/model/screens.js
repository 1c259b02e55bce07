import { loadStyle } from "../shell/kit.js";
import { OptionsScreen } from "./options-screen.js";
import { TrustScreen } from "./trust-screen.js";

await Promise.all(["./model.css", "../data/data.css"].map((name) => loadStyle(import.meta.resolve(name))));

export default [
  { id: "trust", label: "What to trust", component: TrustScreen },
  { id: "options", label: "Options", component: OptionsScreen, needs: "sheet" },
];
