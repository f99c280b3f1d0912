// Which message belongs to the frame on screen.

const KEPT = 90;
const VOTES = 4;

/** A frame's RTP timestamp is its message's `rtp` plus a constant. Each `rtp` is a little random, so only the true
 *  constant keeps turning up as a difference. */
export class Matcher {
  messages = new Map();
  votes = new Map();
  offset = null;

  add(message) {
    this.messages.set(message.rtp, message);
    if (this.messages.size > KEPT) this.messages.delete(this.messages.keys().next().value);
  }

  find(timestamp) {
    if (this.offset === null) {
      if (this.votes.size > 20 * KEPT) this.votes.clear();
      for (const rtp of this.messages.keys()) {
        const offset = (timestamp - rtp) >>> 0;
        this.votes.set(offset, (this.votes.get(offset) ?? 0) + 1);
        if (this.votes.get(offset) >= VOTES) this.offset = offset;
      }
    }
    return this.offset === null ? undefined : this.messages.get((timestamp - this.offset) >>> 0);
  }
}
