// The parts of a hit that its card and the player both show. A video's text and name only ever become text nodes.

const GLIDE_SECONDS = 0.35;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

export function describe(hit, said, place) {
  const [before, match, after] = hit.text;
  said.replaceChildren(before, element("mark", match), after);
  place.replaceChildren(element("time", hit.clock.replace(/\.\d$/, "")), element("span", hit.name));
  place.title = hit.name;
  if (hit.errors) place.append(element("em", "close match"));
}

// The drawing is fitted into its stage as the picture is, so the box is given in the video's own pixels.
export function outline(svg, size, box) {
  svg.toggleAttribute("hidden", !box);
  if (!box) return;
  const [left, top, right, bottom] = box;
  const margin = size[1] / 90;
  const sides = { x: left - margin, y: top - margin, width: right - left + 2 * margin, height: bottom - top + 2 * margin };
  svg.setAttribute("viewBox", `0 0 ${size[0]} ${size[1]}`);
  for (const [name, value] of Object.entries({ ...sides, rx: margin })) svg.firstChild.setAttribute(name, value);
}

// As `box_at` in stream/exports/pieces.py.
export function boxAt({ trail }, time) {
  const next = trail.findIndex(([since]) => since > time);
  if (next <= 0) return trail.at(next)[1];
  const [[since, from], [until, to]] = [trail[next - 1], trail[next]];
  const share = Math.max(0, 1 - (until - time) / Math.min(until - since, GLIDE_SECONDS));
  return from.map((side, n) => side + share * (to[n] - side));
}
