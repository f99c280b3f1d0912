// The tracks so far, kept for download as a track file.

const MAX_CHARACTERS = 100e6;

/** A new connection may count frames and ids from the start again, so its own are moved on to follow the last. */
export class Recording {
  frames = [];
  tracks = new Map();
  characters = 0;
  last = { frame: -1, time: 0, track: 0, line: 0 };

  startConnection() {
    this.base = null;
  }

  add({ frame, time, keyframe, searched, words, ended, width, height }) {
    if (this.characters > MAX_CHARACTERS) return;
    const last = this.last;
    this.size ??= { width, height };
    this.base ??= { ...last, frame: last.frame + 1 - frame, time: last.time + (this.frames.length ? 1 / 30 : 0) - time };
    const { base, size } = this;
    const step = base.time + time - last.time || 1 / 30;
    Object.assign(last, { frame: base.frame + frame, time: Math.max(+(base.time + time).toFixed(6), 0) });
    const scale = (value, index) => value * (index % 2 ? size.height / height : size.width / width);
    words = words.map(({ velocity, ...word }) => {
      const [track, line] = [base.track + word.track, base.line + word.line];
      Object.assign(last, { track: Math.max(last.track, track), line: Math.max(last.line, line) });
      const known = this.tracks.get(track) ?? { track, first_frame: last.frame, start: last.time, text_score: null };
      this.tracks.set(track, { ...known, last_frame: last.frame, end: last.time + step, score: word.score, text: word.text ?? null });
      return { ...word, track, line, box: word.box.map(scale), quad: word.quad.map((corner) => corner.map(scale)) };
    });
    for (const { track, text, text_score } of ended) Object.assign(this.tracks.get(base.track + track) ?? {}, { text, text_score });
    this.frames.push(JSON.stringify({ frame: last.frame, time: last.time, keyframe, searched, words }));
    this.characters += this.frames.at(-1).length;
  }

  get full() {
    return this.characters > MAX_CHARACTERS;
  }

  file(head) {
    const opening = JSON.stringify({ ...head, video: { ...head.video, ...this.size } }).slice(0, -1);
    const closing = JSON.stringify({ tracks: [...this.tracks.values()], complete: !this.full, skipped: [] }).slice(1);
    return new Blob([opening, ',"frames":[\n', this.frames.join(",\n"), "],\n", closing], { type: "application/json" });
  }
}
