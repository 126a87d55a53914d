import { randomBytes } from "node:crypto";
import { parseJson } from "@/lib/domain/common/json";
import { isRecord } from "@/lib/machine/files";
import type { Call, Json } from "../agent";
import { type EditAction, Refusal, required } from "./action";
import { EditedFile } from "./files";

function positionOf(cells: Json[], id: unknown): number {
  const named = cells.findIndex((cell) => cell.id !== undefined && cell.id === id);
  const position = named >= 0 ? named : Number(/^cell-(\d+)$/.exec(String(id))?.[1]);
  if (!cells[position]) throw new Refusal(`The notebook has no cell ${JSON.stringify(id ?? "")}. Read it again.`);
  return position;
}

function newCell(notebook: Json, type: unknown, source: string): Json {
  const hasIds = Number(notebook.nbformat) > 4 || Number(notebook.nbformat_minor) >= 5;
  const cell = {
    cell_type: type ?? "code",
    id: hasIds ? randomBytes(4).toString("hex") : undefined,
    source,
    metadata: {},
  };
  return type === "markdown" ? cell : { ...cell, execution_count: null, outputs: [] };
}

function rewritten(cell: Json, type: unknown, source: string): Json {
  const { execution_count, outputs, ...common } = cell;
  const cell_type = type ?? cell.cell_type;
  return cell_type === "code"
    ? { ...cell, cell_type, source, execution_count: null, outputs: [] }
    : { ...common, cell_type, source };
}

/** Claude Code's NotebookEdit. It gives a new cell a random id, so Caper makes such changes itself. */
export function editNotebook(call: Call): EditAction {
  const { cell_id: id, cell_type: type, edit_mode: mode = "replace" } = call.args;
  const file = new EditedFile(required(call, "notebook_path"), call.cwd);
  const text = file.text();
  const notebook = parseJson(text);
  if (!isRecord(notebook) || !Array.isArray(notebook.cells) || !notebook.cells.every(isRecord)) {
    throw new Refusal(`${file.path} is not a notebook.`);
  }
  const cells: Json[] = notebook.cells;
  let byCaper = mode === "insert" || file.hasCrlf;
  if (mode === "insert") {
    cells.splice(id ? positionOf(cells, id) + 1 : 0, 0, newCell(notebook, type, required(call, "new_source")));
  } else if (mode === "delete") {
    cells.splice(positionOf(cells, id), 1);
  } else {
    const position = positionOf(cells, id);
    const cell = cells[position] ?? {};
    byCaper ||= type !== undefined && type !== cell.cell_type;
    cells[position] = rewritten(cell, type, required(call, "new_source"));
  }
  return {
    kind: "edit",
    changes: [file.write(JSON.stringify(notebook, null, 1) + (text.endsWith("\n") ? "\n" : ""))],
    byCaper,
  };
}
