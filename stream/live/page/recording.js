// The tracks so far, kept for download as a track file.

const MAX_CHARACTERS = 100e6;
const STEP = 1 / 30; // seconds, where the messages do not tell
const SAME_CLOCK = 1.5; // seconds by which the server's times may differ from ours over a break

const rounded = (seconds) => Math.max(+seconds.toFixed(6), 0);

/** One video, as its `head` describes it. Each stream of it counts frames and ids from the start, so they are moved on. */
export class Recording {
  frames = [];
  tracks = new Map();
  skipped = [];
  characters = 0;
  unsaved = false;
  last = { frame: -1, time: 0, track: 0, line: 0 };

  constructor(head) {
    this.head = head;
  }

  /** The next message comes after a break. It is of the same stream as the last if that had the same `id`. */
  interrupt(id = this.stream) {
    if (id !== this.stream) this.base = null;
    [this.stream, this.interrupted] = [id, true];
  }

  /** A break lasts as long as it did on our own clock, unless the server's has kept that time. */
  resume({ frame, time }, now) {
    const { last } = this;
    const expected = this.frames.length ? last.time + Math.max(now - this.lastAt, STEP) : 0;
    const ownTime = this.base ? this.base.time + time : -Infinity;
    this.base ??= { ...last, frame: last.frame + 1 - frame };
    if (ownTime <= last.time || Math.abs(ownTime - expected) > SAME_CLOCK) this.base.time = expected - time;
    const gap = [last.time + STEP, this.base.time + time].map(rounded);
    if (this.frames.length && gap[1] > gap[0] && !this.full) this.skipped.push(gap);
  }

  /** Returns the message with the ids that the file gives it, which are those to show. */
  add(message, now) {
    if (this.interrupted) this.resume(message, now);
    const { base, last } = this;
    const step = this.interrupted ? STEP : base.time + message.time - last.time || STEP;
    const words = message.words.map((word) => ({ ...word, track: base.track + word.track, line: base.line + word.line }));
    for (const { track, line } of words) Object.assign(last, { track: Math.max(last.track, track), line: Math.max(last.line, line) });
    Object.assign(last, { frame: base.frame + message.frame, time: rounded(base.time + message.time) });
    [this.interrupted, this.lastAt] = [false, now];
    if (!this.full) this.keep({ ...message, words }, step);
    return { ...message, words, lines: message.lines.map(({ line, text }) => ({ line: base.line + line, text })) };
  }

  keep({ keyframe, searched, words, ended, width, height }, step) {
    const { frame, time } = this.last;
    const size = (this.size ??= { width, height });
    // A picture of another shape, as from a phone that was turned, is fitted into the middle of the first.
    const scale = Math.min(size.width / width, size.height / height);
    const margins = [(size.width - scale * width) / 2, (size.height - scale * height) / 2];
    const fitted = (value, index) => +(margins[index % 2] + scale * value).toFixed(2);
    words = words.map(({ velocity, text_score = null, ...word }) => {
      const { track, score, text = null } = word;
      const known = this.tracks.get(track) ?? { track, first_frame: frame, start: time };
      this.tracks.set(track, { ...known, last_frame: frame, end: rounded(time + step), score, text, text_score });
      return { ...word, box: word.box.map(fitted), quad: word.quad.map((corner) => corner.map(fitted)) };
    });
    for (const { track, text, text_score } of ended) Object.assign(this.tracks.get(this.base.track + track) ?? {}, { text, text_score });
    this.frames.push(JSON.stringify({ frame, time, keyframe, searched, words }));
    this.characters += this.frames.at(-1).length;
    this.unsaved ||= words.length > 0;
  }

  get full() {
    return this.characters > MAX_CHARACTERS;
  }

  download() {
    const { head, skipped } = this;
    const opening = JSON.stringify({ ...head, video: { ...head.video, ...this.size } }).slice(0, -1);
    const closing = JSON.stringify({ tracks: [...this.tracks.values()], complete: !this.full, skipped }).slice(1);
    const file = new Blob([opening, ',"frames":[\n', this.frames.join(",\n"), "],\n", closing], { type: "application/json" });
    const link = Object.assign(document.createElement("a"), { download: "live.tracks.json", href: URL.createObjectURL(file) });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
    this.unsaved = false;
  }
}
