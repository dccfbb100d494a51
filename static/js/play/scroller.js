const NEAR_END_PX = 48;

/** Follows the end of the story as it grows, until the reader scrolls back. */
export class Scroller {
  #viewport;
  #jumpButton;
  #following = true;
  #lastTop = 0;

  constructor(viewport, jumpButton) {
    this.#viewport = viewport;
    this.#jumpButton = jumpButton;
    viewport.addEventListener("scroll", () => this.#noteScroll(), { passive: true });
    jumpButton.addEventListener("click", () => this.follow());

    const sizes = new ResizeObserver(() => this.#following && this.follow());
    sizes.observe(viewport);
    sizes.observe(viewport.firstElementChild);
  }

  follow() {
    this.#setFollowing(true);
    this.#viewport.scrollTop = this.#viewport.scrollHeight;
    this.#lastTop = this.#viewport.scrollTop;
  }

  /** Go to the top, unless the end can be seen from there. */
  rewind() {
    this.#viewport.scrollTop = 0;
    this.#noteScroll();
  }

  /** Make a change above the reader without moving what they are reading. */
  holdPlace(elements, change) {
    const { top } = this.#viewport.getBoundingClientRect();
    const anchor = this.#following
      ? null
      : elements.find((element) => element.getBoundingClientRect().bottom > top);
    const before = anchor?.getBoundingClientRect().top;
    change();
    if (this.#following) this.follow();
    else if (anchor?.isConnected) {
      this.#viewport.scrollTop += anchor.getBoundingClientRect().top - before;
    }
  }

  #noteScroll() {
    const { scrollTop, scrollHeight, clientHeight } = this.#viewport;
    // Text that arrives also moves the end away, so only scrolling up stops the following.
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) this.#setFollowing(true);
    else if (scrollTop < this.#lastTop) this.#setFollowing(false);
    this.#lastTop = scrollTop;
  }

  #setFollowing(following) {
    this.#following = following;
    this.#jumpButton.hidden = following;
  }
}
