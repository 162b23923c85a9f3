// A list that draws only the rows near those in view, so that it stays quick with many thousands.

const PAGE = 30;

class LazyList {
  /** `pane` scrolls, and `parent` holds the rows. `draw(item, index)` gives a row's element. */
  constructor(pane, parent, draw) {
    Object.assign(this, { pane, parent, draw, items: [], start: 0, end: 0 });
    pane.onscroll = () => this.extend();
    new ResizeObserver(() => requestAnimationFrame(() => this.extend())).observe(pane);
  }

  /** Draws other items, or the same ones anew, and keeps the scroll position where it can. */
  setItems(items) {
    const { scrollTop } = this.pane;
    this.items = items;
    if (this.start >= items.length) this.drawRange(0, PAGE);
    else this.drawRange(this.start, Math.max(this.end, this.start + PAGE));
    this.pane.scrollTop = scrollTop;
    this.extend();
  }

  /** The row at `index`, drawn and scrolled into view. The pane's top `covered` pixels lie under a heading. */
  reveal(index, covered = 0) {
    if (!this.row(index) || this.end - this.start > 12 * PAGE) this.drawRange(index - PAGE, index + PAGE);
    scrollWithin(this.pane, this.row(index), covered);
    this.extend();
    return this.row(index);
  }

  /** The row at `index`, if it is drawn. */
  row(index) {
    return this.parent.children[index - this.start];
  }

  drawRange(start, end) {
    this.start = Math.max(start, 0);
    this.end = Math.min(end, this.items.length);
    this.parent.replaceChildren(...this.rows(this.start, this.end));
  }

  rows(start, end) {
    return this.items.slice(start, end).map((item, offset) => this.draw(item, start + offset));
  }

  /** Draws more pages at whichever end is nearly in view. */
  extend() {
    const { pane, parent } = this;
    while (this.end < this.items.length && pane.scrollTop + 2 * pane.clientHeight > pane.scrollHeight) {
      const { end } = this;
      this.end = Math.min(end + PAGE, this.items.length);
      parent.append(...this.rows(end, this.end));
    }
    if (this.start > 0 && pane.scrollTop < pane.clientHeight) {
      const { start } = this;
      const fromBottom = pane.scrollHeight - pane.scrollTop;
      this.start = Math.max(start - PAGE, 0);
      parent.prepend(...this.rows(this.start, start));
      pane.scrollTop = pane.scrollHeight - fromBottom;
    }
  }
}
