/** A list's rows by key. Drawing again keeps each row's element, and so what is open or typed. */
export class Rows {
  #list;
  #createRow;
  #rows = new Map();

  /** `createRow(key)` returns an object with `element`, `show(item)` and perhaps `isEditing`. */
  constructor(list, createRow) {
    this.#list = list;
    this.#createRow = createRow;
  }

  show(items, getKey = (item) => item.id) {
    const keys = new Set(items.map(getKey));
    for (const [key, row] of this.#rows) {
      // An open editor holds the player's words, so it outlives its item.
      if (keys.has(key) || row.isEditing) continue;
      if (row.element.parentElement === this.#list) row.element.remove();
      this.#rows.delete(key);
    }

    let previous = null;
    for (const item of items) {
      const key = getKey(item);
      if (!this.#rows.has(key)) this.#rows.set(key, this.#createRow(key));
      const row = this.#rows.get(key);
      const place = previous ? previous.nextElementSibling : this.#list.firstElementChild;
      if (place !== row.element) this.#list.insertBefore(row.element, place);
      row.show(item);
      previous = row.element;
    }
  }
}
