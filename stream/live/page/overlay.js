// Boxes and labels on a canvas that lies over the video.

import { Placer, union } from "./labels.js";

const GAP = 2; // px from a word to the middle of its outline, so that small print stays clear

/** The same as in an annotated video. */
export function colourOf(id) {
  return `hsl(${(0.3 + 0.618034 * (id % 34)) * 360} 100% 72%)`;
}

function outline(pen, corners, colour, width) {
  pen.beginPath();
  for (const corner of corners) pen.lineTo(...corner);
  pen.closePath();
  for (const [strokeStyle, lineWidth] of [["#000b", width + 1.5], [colour, width]]) {
    Object.assign(pen, { strokeStyle, lineWidth }).stroke();
  }
}

function widened(corners) {
  const away = ([x, y], [fromX, fromY]) => [x - fromX, y - fromY].map((part) => (GAP * part) / (Math.hypot(x - fromX, y - fromY) || 1));
  return corners.map((corner, n) => {
    const [one, other] = [away(corner, corners.at(n - 1)), away(corner, corners[(n + 1) % 4])];
    return corner.map((value, axis) => value + one[axis] + other[axis]);
  });
}

export class Overlay {
  placer = new Placer();

  constructor(canvas) {
    this.canvas = canvas;
  }

  /** A pen whose origin is the picture's corner, and the picture's scale on the page. */
  clear(width, height) {
    const { canvas } = this;
    const [across, down] = [canvas.clientWidth, canvas.clientHeight];
    const pixels = { width: Math.round(across * devicePixelRatio), height: Math.round(down * devicePixelRatio) };
    if (canvas.width !== pixels.width || canvas.height !== pixels.height) Object.assign(canvas, pixels);
    const [pen, scale] = [canvas.getContext("2d"), Math.min(across / width, down / height)];
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate((across - width * scale) / 2, (down - height * scale) / 2);
    return [pen, scale];
  }

  /** Each word is moved on by its velocity for `ahead` seconds. The words of the line `marked` stand out. */
  draw({ width, height, words, lines }, { ahead, labels: kind, marked }) {
    const [pen, scale] = this.clear(width, height);
    const size = width * scale < 640 ? 10 : 12;
    Object.assign(pen, { lineJoin: "round", textBaseline: "middle", font: `600 ${size}px system-ui, sans-serif` });
    const boxesOf = new Map();
    for (const { track, line, quad, velocity: [dx, dy] } of words) {
      const corners = widened(quad.map(([x, y]) => [(x + dx * ahead) * scale, (y + dy * ahead) * scale]));
      const [id, stroke] = [kind === "text" ? line : track, line === marked ? 3 : size / 8];
      pen.globalAlpha = marked === null || line === marked ? 1 : 0.3;
      outline(pen, corners, colourOf(id), stroke);
      boxesOf.set(id, [...(boxesOf.get(id) ?? []), union(corners.map(([x, y]) => [x - 1, y - 1, x + 1, y + 1]))]);
    }
    const texts = { none: [], id: words.map(({ track }) => [track, `#${track}`]), text: lines.map(({ line, text }) => [line, text]) }[kind];
    const labels = texts
      .filter(([id]) => boxesOf.has(id))
      .map(([id, text]) => ({ id, text, boxes: boxesOf.get(id), width: pen.measureText(text).width + size / 2 }));
    pen.globalAlpha = marked === null ? 1 : 0.3;
    const picture = [width * scale, height * scale];
    for (const { id, text, box } of this.placer.place(labels, [...boxesOf.values()].flat(), 1.3 * size, picture, performance.now())) {
      Object.assign(pen, { fillStyle: colourOf(id) }).fillRect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
      Object.assign(pen, { fillStyle: "#000" }).fillText(text, box[0] + size / 4, (box[1] + box[3]) / 2 + 0.5);
    }
  }
}
