/**
 * A map whose entries come and go with each call. V8 builds a new table for a `Map` each time that it becomes empty, so
 * the usual single entry stays outside it. And V8's discarded tables keep their values alive until a full collection,
 * so each value is in a box that is emptied when it leaves.
 */
export class TransientMap<Key, Value extends object> {
  #oldestKey: Key | undefined;
  #oldest: Value | undefined;
  readonly #others = new Map<Key, { value: Value | undefined }>();

  get size(): number {
    return this.#others.size + (this.#oldest ? 1 : 0);
  }

  get(key: Key): Value | undefined {
    return this.#isOldest(key) ? this.#oldest : this.#others.get(key)?.value;
  }

  set(key: Key, value: Value): void {
    if (this.size > 0 && !this.#isOldest(key)) return void this.#others.set(key, { value });
    this.#oldestKey = key;
    this.#oldest = value;
  }

  /** Says whether it was there. */
  delete(key: Key): boolean {
    if (this.#isOldest(key)) {
      this.#oldest = undefined;
      return true;
    }
    const box = this.#others.get(key);
    if (box) box.value = undefined;
    return box !== undefined && this.#others.delete(key);
  }

  /** In the order in which they were added. */
  values(): Value[] {
    const others = Array.from(this.#others.values(), ({ value }) => value as Value);
    return this.#oldest ? [this.#oldest, ...others] : others;
  }

  clear(): void {
    this.#oldest = undefined;
    this.#others.clear();
  }

  #isOldest(key: Key): boolean {
    return this.#oldest !== undefined && key === this.#oldestKey;
  }
}
