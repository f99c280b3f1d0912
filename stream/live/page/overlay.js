// Boxes on a canvas that lies over the video.

/** Draw `words` of a picture `width` by `height`, each moved on by its velocity for `ahead` seconds. */
export function draw(canvas, { width, height, words }, { ahead, ids }) {
  const ratio = devicePixelRatio;
  const [across, down] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * ratio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, across, down);
  const scale = Math.min(across / width, down / height);
  const [left, top] = [(across - width * scale) / 2, (down - height * scale) / 2];
  const size = (canvas.clientWidth < 640 ? 10 : 12) * ratio;
  Object.assign(pen, { lineWidth: 2 * ratio, lineJoin: "round", font: `600 ${size}px system-ui, sans-serif` });
  for (const { track, quad, velocity: [dx, dy], text } of words) {
    const corners = quad.map(([x, y]) => [left + (x + dx * ahead) * scale, top + (y + dy * ahead) * scale]);
    // The same hue as in an annotated video.
    pen.strokeStyle = pen.fillStyle = `hsl(${(0.3 + 0.618034 * (track % 34)) * 360} 100% 62%)`;
    pen.beginPath();
    for (const corner of corners) pen.lineTo(...corner);
    pen.closePath();
    pen.stroke();
    const label = [ids && track, text].filter(Boolean).join(" ");
    if (label) {
      const [x, y] = [corners[0][0] - ratio, Math.max(corners[0][1], 1.25 * size)];
      pen.fillRect(x, y - 1.25 * size, pen.measureText(label).width + size / 2, 1.25 * size);
      pen.fillStyle = "#000";
      pen.fillText(label, x + size / 4, y - size / 4);
    }
  }
}
