// The lines in view, as text that can be selected.

import { colourOf } from "./overlay.js";

export class LineList {
  items = new Map();
  marked = null; // the line that is pointed at

  constructor(list, onMark) {
    this.list = list;
    const mark = (line) => {
      this.marked = line;
      onMark();
    };
    list.onpointerover = ({ target }) => mark(target.line ?? null);
    list.onpointerleave = ({ pointerType }) => pointerType === "touch" || mark(null);
  }

  /** While any of it is selected, the list holds still. */
  show(lines) {
    const selection = getSelection();
    if (!selection.isCollapsed && selection.containsNode(this.list, true)) return;
    const { list, items } = this;
    const wanted = new Set(lines.map(({ line }) => line));
    for (const [line, item] of items) if (!wanted.has(line) && items.delete(line)) item.remove();
    if (!wanted.has(this.marked)) this.marked = null;
    let next = list.firstChild;
    for (const { line, text } of lines) {
      if (!items.has(line)) {
        items.set(line, Object.assign(document.createElement("li"), { line, dir: "auto" }));
        items.get(line).style.borderColor = colourOf(line);
      }
      const item = items.get(line);
      if (item.textContent !== text) item.textContent = text;
      if (item === next) next = item.nextSibling;
      else list.insertBefore(item, next);
    }
  }
}
