// The controls, and what happens between Start and Stop.

import { cameraOptions, openCamera } from "./cameras.js";
import { Connection, Refusal, serverInfo } from "./connection.js";
import { LineList } from "./line_list.js";
import { Matcher } from "./matching.js";
import { Overlay } from "./overlay.js";
import { Recording } from "./recording.js";

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));
const INCOMING = "incoming";
const NOTHING = { width: 1, height: 1, words: [], lines: [] };
const MAX_AHEAD = 0.15; // seconds: further on, a guess is worse than a late box
const SILENT_SECONDS = 4;
const CHOOSE = "Choose a camera or a screen, and press Start. The video goes only to this server.";
const FIREFOX_ON_LOOPBACK = /Firefox/.test(navigator.userAgent) && /^(127\.|localhost|\[::1\])/.test(location.hostname);
const NEEDS_ANOTHER_HOST = "Firefox takes no video over loopback. Start the server with --host 0.0.0.0, or use another browser.";

const [overlay, lineList] = [new Overlay(ui.boxes), new LineList(ui.lines, redraw)];
const earlier = []; // recordings of other videos, which have yet to be saved
let info, recording, camera, connection, matcher, retry;
let running = false;
let failures = 0;
let shown = NOTHING; // the message to draw
let arrivals = []; // how late each recent message was, but for a constant
let heardAt = 0;
let transit = 0;
let frames = 0;

const now = () => performance.now() / 1000;
const watches = () => !info.send || ui.device.value === INCOMING;

function show(state, tone, notice = "") {
  ui.state.textContent = state;
  ui.state.dataset.tone = tone;
  ui.notice.textContent = notice;
  ui.notice.hidden = !notice;
}

/** Seconds from a camera frame's capture until now. The least late of the recent messages had only the usual way. */
function ageOf(message) {
  const usual = transit + Math.min(...arrivals.map(({ delay }) => delay));
  return now() - message.time - Math.min(...arrivals.map(({ late }) => late)) + usual;
}

function redraw() {
  const words = shown.words.filter((word) => word.score >= ui.score.valueAsNumber);
  const inView = new Set(words.map(({ line }) => line));
  lineList.show(shown.lines.filter(({ line }) => inView.has(line)));
  const ahead = camera && words.length ? Math.min(ageOf(shown), MAX_AHEAD) : 0;
  const marked = inView.has(lineList.marked) ? lineList.marked : null;
  overlay.draw({ ...shown, words }, { ahead, labels: ui.labels.value, marked });
  ui.count.textContent = shown === NOTHING ? "-" : words.length;
}

function clear() {
  shown = NOTHING;
  redraw();
}

function showDownloads() {
  ui.download.disabled = !recording?.frames.length;
  ui.download.textContent = recording?.full ? "Download tracks (full)" : "Download tracks";
  ui.earlier.hidden = !earlier.length;
}

function onVideoFrame(_, { rtpTimestamp }) {
  ui.video.requestVideoFrameCallback(onVideoFrame);
  if (!camera && connection) {
    frames += 1;
    shown = matcher.find(rtpTimestamp) ?? shown;
  }
  redraw();
}

function pause(state, notice) {
  recording.interrupt();
  clear();
  show(state, "busy", notice);
}

function onMessage(message) {
  if (message.status === "refused") return stop(message.reason);
  if (message.status === "reconnecting") {
    heardAt = Infinity;
    return pause("Source lost", `The source was lost (${message.reason}). The server is trying to reopen it.`);
  }
  if (ui.state.dataset.tone !== "good") show("Live", "good");
  heardAt = now();
  if (message.status) return;
  failures = 0;
  message = recording.add(message, heardAt);
  showDownloads();
  arrivals = [...arrivals.slice(-59), { late: heardAt - message.time, delay: message.delay }];
  if (!camera) return matcher.add(message);
  frames += 1;
  shown = message;
  redraw();
}

async function listDevices(chosen = ui.device.value) {
  const options = [...(await cameraOptions()), ...(info.watch ? [new Option("Incoming stream", INCOMING)] : [])];
  ui.device.replaceChildren(...options);
  if (options.some(({ value }) => value === chosen)) ui.device.value = chosen;
}

/** The server may have been started again, with another command. */
async function askServer() {
  const [before, latest] = [info, await serverInfo()];
  if (JSON.stringify(latest) === JSON.stringify(before)) return;
  info = latest;
  const settingsOf = ({ watch, send }) => (watch ?? send).head.settings;
  const { min_score, read } = settingsOf(info);
  if (!before || before.labels !== info.labels || JSON.stringify(settingsOf(before)) !== JSON.stringify(settingsOf(info))) {
    ui.score.min = ui.score.value = min_score;
    ui.score.oninput();
    ui.labels.value = info.labels;
    ui.reading.hidden = ui["text-labels"].disabled = !read;
  }
  ui.source.textContent = info.send ? "" : info.watch.head.video.source;
  ui.device.hidden = !info.send;
  if (info.send) await listDevices(info.watch && !camera ? INCOMING : undefined);
}

function record({ head, id = Symbol() }) {
  if (JSON.stringify(head) !== JSON.stringify(recording?.head)) {
    if (recording?.unsaved) earlier.push(recording);
    recording = new Recording(head);
  }
  recording.interrupt(id);
  showDownloads();
}

function disconnect({ isLost = false } = {}) {
  clearTimeout(retry);
  connection?.close({ isLost });
  connection = null;
  clear();
}

function reconnect(reason = "The connection to the server was lost.") {
  disconnect({ isLost: true });
  show("Reconnecting", "busy", `${reason} Trying again…`);
  retry = setTimeout(connect, Math.min(500 * 2 ** failures++, 5000));
}

function closeCamera() {
  camera?.stop();
  camera = null;
}

async function connect() {
  disconnect();
  [matcher, arrivals, heardAt] = [new Matcher(), [], now()];
  const own = (connection = new Connection({
    message: (message) => connection === own && onMessage(message), // one may still come after Stop
    track: (track) => (ui.video.srcObject = new MediaStream([track])),
    lost: () => connection === own && reconnect(FIREFOX_ON_LOOPBACK && !arrivals.length ? NEEDS_ANOTHER_HOST : undefined),
  }));
  try {
    await askServer();
    if (connection !== own) return;
    if (watches()) closeCamera();
    else if (!camera) return stop(CHOOSE);
    record(camera ? info.send : info.watch);
    await own.open(info.iceServers, camera);
  } catch (error) {
    if (connection !== own) return;
    if (error instanceof Refusal) stop(error.message);
    else reconnect(error instanceof TypeError ? "The server cannot be reached." : error.message);
  }
}

async function start() {
  [running, failures, ui.toggle.textContent] = [true, 0, "Stop"];
  show("Connecting", "busy");
  if (!watches()) {
    try {
      const [track, id] = await openCamera(ui.device.value);
      if (!running || camera) return track.stop();
      camera = Object.assign(track, { onended: () => stop("The camera or the shared screen has stopped.") });
      ui.video.srcObject = new MediaStream([track]);
      await listDevices(id);
    } catch (error) {
      return stop(error.message);
    }
  }
  if (running) await connect();
}

function stop(notice = "Press Start to go on.") {
  [running, ui.toggle.textContent, ui.video.srcObject] = [false, "Start", null];
  closeCamera();
  disconnect();
  show("Stopped", "", notice);
}

let counted = now();
async function measure() {
  const live = connection && shown !== NOTHING;
  ui.rate.textContent = live ? `${Math.round(frames / (now() - counted))} fps` : "-";
  [frames, counted] = [0, now()];
  const delay = live && (camera ? transit + arrivals.at(-1).late - Math.min(...arrivals.map(({ late }) => late)) : transit);
  ui.delay.textContent = live ? `${Math.round(1000 * (delay + shown.delay))} ms` : "-";
  if (connection?.isOpen && now() - heardAt > SILENT_SECONDS) {
    pause("No picture", `The ${camera ? "camera" : "source"} is sending no pictures.`);
  }
  transit = (await connection?.transitSeconds().catch(() => 0)) ?? 0;
}

/** A page that is stopped starts by itself when the server has something new to show. */
async function lookForVideo() {
  if (running) return;
  const [isFirst, known] = [!info, info?.watch?.id];
  try {
    await askServer();
  } catch (error) {
    return isFirst && show("Stopped", "", error instanceof Refusal ? error.message : "The server cannot be reached.");
  }
  ui.toggle.disabled = false;
  if (info.watch && !known && !running) await start();
  else if (isFirst) show("Stopped", "", CHOOSE);
}

ui.toggle.onclick = () => (running ? stop() : start());
ui.device.onchange = () => running && (stop(), start());
ui.download.onclick = () => recording.download();
ui.earlier.onclick = () => (earlier.pop().download(), showDownloads());
ui.labels.onchange = redraw;
ui.score.oninput = () => {
  ui["score-value"].textContent = ui.score.valueAsNumber.toFixed(2);
  redraw();
};
// The server keeps to a connection's first size, so a phone that is turned needs a new one.
ui.video.onresize = () => {
  const change = (ui.video.videoWidth / ui.video.videoHeight) * (shown.height / shown.width);
  if (camera && shown !== NOTHING && Math.abs(change - 1) > 0.02) connect();
};
navigator.mediaDevices.ondevicechange = () => info?.send && listDevices();
new ResizeObserver(redraw).observe(ui.boxes);
addEventListener("beforeunload", (event) => (recording?.unsaved || earlier.length > 0) && event.preventDefault());
addEventListener("pagehide", () => stop());
ui.video.requestVideoFrameCallback(onVideoFrame);
setInterval(measure, 1000);
setInterval(() => info?.send !== null && lookForVideo(), 2000);
await lookForVideo();
