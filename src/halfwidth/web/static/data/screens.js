import { loadStyle } from "../shell/kit.js";
import { ColumnsScreen } from "./columns-screen.js";
import { FilesScreen } from "./files-screen.js";
import { SheetScreen } from "./sheet-screen.js";

await loadStyle(import.meta.resolve("./data.css"));

export default [
  { id: "sheet", label: "Sheet", component: SheetScreen },
  { id: "columns", label: "Columns", component: ColumnsScreen, needs: "sheet" },
  { id: "files", label: "Files", component: FilesScreen, needs: "sheet" },
];
