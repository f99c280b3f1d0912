// Where labels go: on no word, on no other label, inside the picture, and without jumping.

const CELL = 2; // px
const REST_MS = 500; // for which a label that lost its place stays away

/** A label's top left: above or below its words at their left end, the same at their right, after or before. */
function corners([left, top, right, bottom], width, height, across) {
  const [first, last] = [left, right - width].map((x) => Math.max(Math.min(x, across - width), 0));
  const middle = (top + bottom - height) / 2;
  const [above, below] = [top - height - CELL, bottom + CELL];
  return [[first, above], [first, below], [last, above], [last, below], [right + CELL, middle], [left - width - CELL, middle]];
}

export function union(boxes) {
  return [Math.min, Math.min, Math.max, Math.max].map((outer, n) => outer(...boxes.map((box) => box[n])));
}

/** Which parts of the picture are taken. */
class Room {
  constructor(width, height) {
    Object.assign(this, { width, height, columns: Math.ceil(width / CELL) });
    this.taken = new Uint8Array(this.columns * Math.ceil(height / CELL));
  }

  *rows([left, top, right, bottom]) {
    const [start, stop] = [Math.max(Math.floor(left / CELL), 0), Math.min(Math.ceil(right / CELL), this.columns)];
    for (let row = Math.max(Math.floor(top / CELL), 0); row < bottom / CELL && start < stop; row++) {
      yield this.taken.subarray(row * this.columns + start, row * this.columns + stop);
    }
  }

  take(box) {
    for (const row of this.rows(box)) row.fill(1);
  }

  has(box) {
    if (box[0] < 0 || box[1] < 0 || box[2] > this.width || box[3] > this.height) return false;
    for (const row of this.rows(box)) if (row.includes(1)) return false;
    return true;
  }
}

export class Placer {
  sides = new Map(); // of the labels that are shown, by id
  resting = new Map(); // until when

  /** The labels that have room, each with its `box`. A label has an `id`, a `width` and the `boxes` of its words. */
  place(labels, wordBoxes, height, [across, down], now) {
    const [room, before, placed] = [new Room(across, down), this.sides, []];
    for (const box of wordBoxes) room.take(box);
    for (const [id, until] of this.resting) if (until <= now) this.resting.delete(id);
    this.sides = new Map();
    for (const label of labels.toSorted((a, b) => before.has(b.id) - before.has(a.id))) {
      if (this.resting.has(label.id)) continue;
      const options = corners(union(label.boxes), label.width, height, across).map(([x, y]) => [x, y, x + label.width, y + height]);
      const isBeside = (box) => label.boxes.some((word) => Math.max(word[0] - box[2], box[0] - word[2], word[1] - box[3], box[1] - word[3]) <= height);
      const side = options.findIndex((box, n) => n === (before.get(label.id) ?? n) && isBeside(box) && room.has(box));
      if (side < 0) continue;
      room.take(options[side]);
      this.sides.set(label.id, side);
      placed.push({ ...label, box: options[side] });
    }
    for (const id of before.keys()) if (!this.sides.has(id)) this.resting.set(id, now + REST_MS);
    return placed;
  }
}
