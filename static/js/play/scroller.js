const NEAR_END_PX = 48;

/** Follows the end of the story as it grows, until the reader scrolls back. */
export class Scroller {
  #viewport;
  #jumpButton;
  #following = true;
  #wasSentToEnd = false;
  #wasRewound = false;
  #last = {};

  constructor(viewport, jumpButton) {
    this.#viewport = viewport;
    this.#jumpButton = jumpButton;
    viewport.addEventListener("scroll", () => this.#noteScroll(), { passive: true });
    jumpButton.addEventListener("click", () => this.follow());

    const sizes = new ResizeObserver(() => {
      this.#noteScroll();
      if (this.#following) this.#goToEnd();
    });
    sizes.observe(viewport);
    sizes.observe(viewport.firstElementChild);
  }

  follow() {
    this.#wasSentToEnd = true;
    this.#setFollowing(true);
    this.#goToEnd();
  }

  /** Go to the top, unless the reader has already asked for the end, as by acting. */
  rewind() {
    if (this.#wasSentToEnd) return;
    this.#wasRewound = true;
    this.#last = this.#measure();
    this.#viewport.scrollTop = 0;
    this.#noteScroll();
  }

  /** Make a change above the reader without moving what they are reading. */
  holdPlace(elements, change) {
    this.#noteScroll(); // The event for the reader's latest scroll may not have come yet.
    const { top } = this.#viewport.getBoundingClientRect();
    const anchor = this.#following
      ? null
      : elements.find((element) => element.getBoundingClientRect().bottom > top);
    const before = anchor?.getBoundingClientRect().top;
    change();
    if (this.#following) this.#goToEnd();
    else if (anchor?.isConnected) {
      this.#viewport.scrollTop += anchor.getBoundingClientRect().top - before;
    }
  }

  /** A new story stays at its first words, even if a notice takes room from it. */
  get #isUnread() {
    return this.#wasRewound && !this.#wasSentToEnd && this.#viewport.scrollTop === 0;
  }

  #goToEnd() {
    if (this.#isUnread) return;
    this.#viewport.scrollTop = this.#viewport.scrollHeight;
    this.#last = this.#measure();
  }

  #noteScroll() {
    const now = this.#measure();
    // A story that got shorter, or a turned phone, also moves the position. Neither is the reader.
    const shrunk = Math.max(0, this.#last.range - now.range);
    const scrolledBack = now.width === this.#last.width && now.top < this.#last.top - shrunk - 1;
    if (now.range - now.top < NEAR_END_PX) this.#setFollowing(true);
    else if (scrolledBack || this.#isUnread) this.#setFollowing(false);
    this.#last = now;
  }

  #measure() {
    const { scrollTop, scrollHeight, clientHeight, clientWidth } = this.#viewport;
    return { top: scrollTop, range: scrollHeight - clientHeight, width: clientWidth };
  }

  #setFollowing(following) {
    this.#following = following;
    this.#jumpButton.hidden = following;
  }
}
