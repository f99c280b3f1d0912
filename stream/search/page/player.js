// Plays a hit with its box. Where the browser cannot, it shows the hit's frame.

import { boxAt, describe, outline } from "./hit.js";
import { address, ask } from "./requests.js";

const [player, video, frame, box, notice] = ["player", "video", "frame", "outline", "notice"].map((id) =>
  document.getElementById(id),
);
const INTO_FRAME = 0.005; // seconds: at the very start, a browser may show the frame before
let hit = null;

function tell(message) {
  notice.textContent = message;
  notice.hidden = !message;
}

function follow() {
  if (!hit || video.hidden) return;
  const time = video.currentTime;
  const shown = video.readyState >= video.HAVE_CURRENT_DATA && time >= hit.start && time < hit.end;
  outline(box, hit.size, shown && boxAt(hit, time));
}

function unload() {
  video.removeAttribute("src");
  video.load();
}

// The small picture stands in until the whole frame has come, or for good if the video is gone.
async function showFrame() {
  const wanted = hit;
  const time = (hit.start + hit.end) / 2;
  unload();
  video.hidden = true;
  frame.hidden = !hit.picture;
  if (hit.picture) frame.src = address(`/pictures/${hit.picture.id}`);
  outline(box, hit.size, hit.picture?.box);
  try {
    const picture = await (await ask(`/videos/${hit.video}/frame`, { time })).blob();
    if (hit !== wanted) return;
    URL.revokeObjectURL(frame.src);
    Object.assign(frame, { src: URL.createObjectURL(picture), hidden: false });
    outline(box, hit.size, boxAt(hit, time));
    tell("This browser cannot play the video, so here is its frame.");
  } catch (error) {
    if (hit === wanted) tell(error.message);
  }
}

export function play(chosen) {
  hit = chosen;
  describe(hit, document.getElementById("said"), document.getElementById("place"));
  tell("");
  outline(box, hit.size, null);
  player.hidden = video.hidden = video.controls = false;
  frame.hidden = true;
  const source = address(`/videos/${hit.video}`);
  if (video.getAttribute("src") !== source) video.src = source;
  video.currentTime = hit.start + INTO_FRAME;
  video.play().catch(() => {}); // a format that it cannot play also gives an error event
}

export function stop() {
  hit = null;
  player.hidden = true;
  unload();
}

// The controls lie just where subtitles do, so they wait until they are wanted.
for (const name of ["pointerenter", "focus"]) video.addEventListener(name, () => (video.controls = true));
video.addEventListener("error", () => hit && showFrame());
video.addEventListener("loadedmetadata", () => video.videoWidth || showFrame()); // it would play only the sound
for (const name of ["loadeddata", "seeked", "pause"]) video.addEventListener(name, follow);
video.requestVideoFrameCallback(function again() {
  follow();
  video.requestVideoFrameCallback(again);
});
