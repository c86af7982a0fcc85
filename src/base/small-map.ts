/** A map that mostly has one entry or none. V8 builds a new table for a `Map` each time that it becomes empty. */
export class SmallMap<Key, Value extends object> {
  #oldestKey: Key | undefined;
  #oldest: Value | undefined;
  readonly #others = new Map<Key, Value>();

  get(key: Key): Value | undefined {
    return this.#isOldest(key) ? this.#oldest : this.#others.get(key);
  }

  set(key: Key, value: Value): void {
    const isEmpty = this.#oldest === undefined && this.#others.size === 0;
    if (!isEmpty && !this.#isOldest(key)) return void this.#others.set(key, value);
    this.#oldestKey = key;
    this.#oldest = value;
  }

  delete(key: Key): void {
    if (this.#isOldest(key)) this.#oldest = undefined;
    else this.#others.delete(key);
  }

  /** In the order in which they were added. */
  values(): Value[] {
    return this.#oldest ? [this.#oldest, ...this.#others.values()] : [...this.#others.values()];
  }

  clear(): void {
    this.#oldest = undefined;
    this.#others.clear();
  }

  #isOldest(key: Key): boolean {
    return this.#oldest !== undefined && key === this.#oldestKey;
  }
}
