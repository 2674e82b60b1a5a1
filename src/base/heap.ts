/** Items in order of `at`, and among equals in the order in which they came. Each change takes logarithmic time. */
export class Heap<Item extends { at: number }> {
  readonly #entries: { item: Item; turn: number }[] = [];
  readonly #places = new Map<Item, number>();
  #turns = 0;

  /** The earliest item. */
  get first(): Item | undefined {
    return this.#entries[0]?.item;
  }

  add(item: Item): void {
    this.#settle(this.#entries.push({ item, turn: this.#turns++ }) - 1);
  }

  delete(item: Item): void {
    const place = this.#places.get(item);
    if (place === undefined) return;
    this.#places.delete(item);
    const last = this.#entries.pop()!;
    if (place === this.#entries.length) return;
    this.#entries[place] = last;
    this.#settle(place);
  }

  /** Moves an entry up or down to where it belongs. */
  #settle(place: number): void {
    const entries = this.#entries;
    for (;;) {
      const [parent, left] = [(place - 1) >> 1, 2 * place + 1];
      const child = this.#isBefore(left + 1, left) ? left + 1 : left;
      const other = this.#isBefore(place, parent) ? parent : this.#isBefore(child, place) ? child : place;
      [entries[place], entries[other]] = [entries[other], entries[place]];
      this.#places.set(entries[place].item, place);
      if (other === place) return;
      place = other;
    }
  }

  #isBefore(first: number, second: number): boolean {
    const [a, b] = [this.#entries[first], this.#entries[second]];
    return !!a && !!b && (a.item.at - b.item.at || a.turn - b.turn) < 0;
  }
}
