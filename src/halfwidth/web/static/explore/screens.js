import { loadStyle } from "../shell/kit.js";
import { Contour } from "./contour.js";
import { Importance } from "./importance.js";
import { Profiler } from "./profiler.js";
import { Upload } from "./upload.js";

const own = ["./explore.css", "../model/model.css"].map((name) => import.meta.resolve(name));
await Promise.all(["lib/uplot.css", ...own].map(loadStyle));

export default [
  { id: "profiler", label: "Profiler", component: Profiler },
  { id: "contour", label: "Contour", component: Contour },
  { id: "importance", label: "What matters", component: Importance },
  { id: "table", label: "Predict a table", component: Upload },
].map((screen) => ({ ...screen, needs: "model", readOnly: true }));
