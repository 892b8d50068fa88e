// A grid of any size. The server draws the cells around the viewport; this scrolls and selects.
// An area is [top, left, bottom, right], zero-based and half-open.

const ROW = 26; // pixels; the same as in sheet.css
const GUTTER = 52;
const TALLEST = 8e6; // browsers cap an element's height, so a longer grid scrolls faster
const SPARE_ROWS = 50;
const SPARE_COLUMNS = 6;

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const holds = (area, row, column) =>
  area[0] <= row && row < area[2] && area[1] <= column && column < area[3];
const union = (a, b) => a.map((edge, i) => (i < 2 ? Math.min : Math.max)(edge, b[i]));
const areaOf = (cell) => cell.dataset.area.split(",").map(Number);

function child(parent, className) {
  return parent.appendChild(Object.assign(document.createElement("div"), { className }));
}

export class Grid {
  #viewport;
  #extent;
  #window;
  #box;
  #handlers;
  #source = null;
  #offsets = [0];
  #drawn = null;
  #drawing = false;
  #cells = [];
  #marks = new Map();
  #anchor = [0, 0];
  #head = [0, 0];
  #whole;
  selection = null;

  /** Handlers: select(row, column), point(row, column) or point(), heading(column), fail(error). */
  constructor(viewport, handlers) {
    this.#viewport = viewport;
    this.#handlers = handlers;
    this.#extent = child(viewport, "extent");
    this.#window = child(this.#extent, "window");
    this.#box = child(this.#extent, "selection");
    viewport.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(viewport);
    viewport.addEventListener("keydown", (event) => this.#press(event));
    viewport.addEventListener("mousedown", (event) => this.#click(event));
    viewport.addEventListener("mouseover", (event) => this.#hover(event));
    viewport.addEventListener("mouseleave", () => handlers.point());
  }

  /** Show {key, rows, widths, last, load(area)}. A source with the same key keeps the user's place. */
  show(source) {
    const isSame = source.key === this.#source?.key;
    this.#source = source;
    this.#offsets = [0];
    for (const width of source.widths) this.#offsets.push(this.#offsets.at(-1) + width);
    this.#extent.style.width = `${GUTTER + this.#offsets.at(-1)}px`;
    this.#extent.style.height = `${Math.min((source.rows + 1) * ROW, TALLEST)}px`;
    this.#drawn = null;
    if (!isSame) {
      this.#window.replaceChildren();
      this.#cells = [];
      this.#marks.clear();
      this.#viewport.scrollTo(0, 0);
    }
    if (!isSame || this.selection?.[2] > source.rows || this.selection?.[3] > source.widths.length) {
      [this.selection, this.#anchor, this.#head] = [null, [0, 0], [0, 0]];
    }
    this.#draw();
  }

  /** Give a class to the cells at some [row, column] positions, and take it from the others. */
  mark(name, positions) {
    this.#marks.set(name, new Set(positions.map(String)));
    this.#paint(name);
  }

  #paint(name) {
    const keys = this.#marks.get(name);
    for (const [cell, [row, column]] of this.#cells) {
      cell.classList.toggle(name, keys.has(`${row},${column}`));
    }
  }

  /** Scroll just far enough to show a cell. */
  reveal(row, column) {
    const view = this.#viewport;
    const top = clamp(this.#top(), (row + 2) * ROW - view.clientHeight, row * ROW);
    const right = this.#offsets[column + 1] + GUTTER - view.clientWidth;
    view.scrollTo(clamp(view.scrollLeft, right, this.#offsets[column]), top / this.#speed());
  }

  #speed() {
    const [full, shown] = [(this.#source.rows + 1) * ROW, this.#viewport.clientHeight];
    return full > TALLEST ? (full - shown) / (TALLEST - shown) : 1;
  }

  #top() {
    return this.#viewport.scrollTop * this.#speed();
  }

  #around(spareRows, spareColumns) {
    const view = this.#viewport;
    const columnAt = (x) => this.#offsets.findLastIndex((offset) => offset <= x);
    return [
      Math.max(Math.floor(this.#top() / ROW) - spareRows, 0),
      Math.max(columnAt(view.scrollLeft) - spareColumns, 0),
      Math.min(Math.ceil((this.#top() + view.clientHeight) / ROW) + spareRows, this.#source.rows),
      Math.min(columnAt(view.scrollLeft + view.clientWidth) + 1 + spareColumns, this.#offsets.length - 1),
    ];
  }

  async #draw() {
    if (!this.#source) return;
    this.#place();
    const needed = this.#around(SPARE_ROWS / 2, 1);
    const isDrawn = this.#drawn && String(union(this.#drawn, needed)) === String(this.#drawn);
    if (isDrawn || this.#drawing) return;
    const [source, area] = [this.#source, this.#around(SPARE_ROWS, SPARE_COLUMNS)];
    this.#drawing = true;
    try {
      const html = await source.load(area);
      if (source === this.#source) this.#fill(html, area);
    } catch (error) {
      if (source === this.#source) return this.#handlers.fail(error);
    } finally {
      this.#drawing = false;
    }
    this.#draw();
  }

  #fill(html, area) {
    this.#window.innerHTML = html; // the server has escaped all text
    this.#drawn = area;
    this.#cells = [...this.#window.querySelectorAll("td")].map((cell) => [cell, areaOf(cell)]);
    for (const name of this.#marks.keys()) this.#paint(name);
  }

  #place() {
    const lag = this.#viewport.scrollTop - this.#top();
    if (this.#drawn) {
      this.#window.style.top = `${this.#drawn[0] * ROW + lag}px`;
      this.#window.style.left = `${this.#offsets[this.#drawn[1]]}px`;
    }
    this.#box.hidden = !this.selection;
    if (!this.selection) return;
    const [top, left, bottom, right] = this.selection;
    const y = (row) => clamp((row + 1) * ROW + lag, 0, TALLEST);
    Object.assign(this.#box.style, {
      top: `${y(top) - 1}px`,
      height: `${y(bottom) - y(top) + 1}px`,
      left: `${GUTTER + this.#offsets[left] - 1}px`,
      width: `${this.#offsets[right] - this.#offsets[left] + 1}px`,
    });
  }

  /** Give the area of the merged cell at a place or, going by whole lines, of the place alone. */
  #areaAt([row, column], isByLine = false) {
    const found = isByLine ? null : this.#cells.find(([, area]) => holds(area, row, column));
    return found?.[1] ?? [row, column, row + 1, column + 1];
  }

  /** Select from the anchor to `head`. `whole` is 0 for whole columns, 1 for whole rows. */
  #select(head, extend, whole) {
    [this.#head, this.#whole] = [head, whole];
    if (!extend) this.#anchor = head;
    const sizes = [this.#source.rows, this.#source.widths.length];
    const at = (place) => this.#areaAt(place, whole !== undefined);
    this.selection = union(at(this.#anchor), at(head));
    if (whole !== undefined) [this.selection[whole], this.selection[whole + 2]] = [0, sizes[whole]];
    this.#place();
    this.#handlers.select(...this.#areaAt(this.#anchor).slice(0, 2));
  }

  #click(event) {
    const cell = event.target.closest("td, th");
    if (!cell || !this.#drawn || event.button !== 0) return;
    const [top, left] = this.#drawn;
    if (cell.matches("td")) {
      this.#select(areaOf(cell).slice(0, 2), event.shiftKey);
    } else if (cell.scope === "row") {
      this.#select([top + cell.parentElement.sectionRowIndex, left], event.shiftKey, 1);
    } else if (cell.scope === "col" && this.#handlers.heading) {
      event.preventDefault();
      this.#handlers.heading(left + cell.cellIndex - 1);
    } else if (cell.scope === "col") {
      this.#select([top, left + cell.cellIndex - 1], event.shiftKey, 0);
    }
  }

  #hover(event) {
    const cell = event.target.closest("td");
    if (!cell) return;
    const place = areaOf(cell).slice(0, 2);
    if (event.buttons === 1 && this.selection) this.#select(place, true, this.#whole);
    else this.#handlers.point(...place);
  }

  #press(event) {
    if (!this.#source?.rows || event.altKey) return;
    const far = event.ctrlKey || event.metaKey;
    const [row, column] = this.#head;
    const isByLine = event.shiftKey && this.#whole !== undefined;
    const [top, left, bottom, right] = this.#areaAt(this.#head, isByLine);
    const [lastRow, lastColumn] = this.#source.last;
    const page = Math.floor(this.#viewport.clientHeight / ROW) - 2;
    const target = {
      ArrowUp: [far ? 0 : top - 1, column],
      ArrowDown: [far ? lastRow : bottom, column],
      ArrowLeft: [row, far ? 0 : left - 1],
      ArrowRight: [row, far ? lastColumn : right],
      PageUp: [row - page, column],
      PageDown: [row + page, column],
      Home: [far ? 0 : row, 0],
      End: [far ? lastRow : row, lastColumn],
    }[event.key];
    if (target) {
      const sizes = [this.#source.rows, this.#source.widths.length];
      const head = target.map((line, axis) => clamp(line, 0, sizes[axis] - 1));
      this.#select(head, event.shiftKey, isByLine ? this.#whole : undefined);
      this.reveal(...head);
    } else if (event.key === " " && (far || event.shiftKey)) {
      this.#select(this.#head, true, far ? 0 : 1);
    } else if (far && event.key === "a") {
      this.#anchor = [0, 0];
      this.#select([lastRow, lastColumn], true);
    } else if (event.key === "F2" || event.key === "Enter") {
      this.#handlers.heading?.(column);
    } else {
      return;
    }
    event.preventDefault();
  }
}
