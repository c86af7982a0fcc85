import type { Readable } from "node:stream";

const LINE_FEED = 0x0a;
/** Most reads are this short and end a line, and are decoded in one step. A line that is kept keeps all that text alive. */
const SHORT_READ_BYTES = 4096;

export interface LineHandlers {
  line(text: string): void;
  /** A line grew past the limit, and is skipped. What this returns is shown all of it. */
  tooLong(): LongLine | void;
}

export interface LongLine {
  /** The bytes are valid only during the call. */
  push(bytes: Buffer): void;
  end(): void;
}

/** Splits bytes into lines in linear time, holding at most `maxBytes`. Blank lines are skipped. */
export class LineSplitter {
  readonly #maxBytes: number;
  readonly #handlers: LineHandlers;
  /** A long line is decoded as it arrives. That is also several times faster than `toString` for text with accents. */
  readonly #decoder = new TextDecoder();
  #parts: string[] = [];
  #bytes = 0;
  #longLine: LongLine | undefined;

  constructor(maxBytes: number, handlers: LineHandlers) {
    this.#maxBytes = maxBytes;
    this.#handlers = handlers;
  }

  push(chunk: Buffer): void {
    const isWhole = this.#bytes === 0 && chunk[chunk.length - 1] === LINE_FEED;
    if (isWhole && chunk.length <= Math.min(SHORT_READ_BYTES, this.#maxBytes)) return this.#emitAll(chunk.toString());
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      if (this.#bytes === 0 && end - start <= this.#maxBytes) {
        this.#emit(chunk.toString("utf8", start, end));
      } else {
        this.#keep(chunk.subarray(start, end));
        this.flush();
      }
      start = end + 1;
    }
    if (start < chunk.length) this.#keep(chunk.subarray(start));
  }

  flush(): void {
    const rest = this.#decoder.decode();
    const line = this.#bytes > this.#maxBytes ? "" : [...this.#parts, rest].join("");
    this.#parts = [];
    this.#bytes = 0;
    this.#longLine?.end();
    this.#longLine = undefined;
    this.#emit(line);
  }

  #keep(part: Buffer): void {
    if (this.#bytes > this.#maxBytes) return this.#longLine?.push(part);
    this.#bytes += part.length;
    if (this.#bytes <= this.#maxBytes) return void this.#parts.push(this.#decoder.decode(part, { stream: true }));
    this.#longLine = this.#handlers.tooLong() ?? undefined;
    for (const kept of this.#parts.splice(0)) this.#longLine?.push(Buffer.from(kept));
    this.#longLine?.push(part);
  }

  #emitAll(lines: string): void {
    for (let start = 0, end = 0; start < lines.length; start = end + 1) {
      end = lines.indexOf("\n", start);
      this.#emit(lines.slice(start, end));
    }
  }

  #emit(line: string): void {
    // Trimming also takes a byte order mark and the CR of CRLF.
    const text = line.trim();
    if (text !== "") this.#handlers.line(text);
  }
}

export function readLines(stream: Readable, maxBytes: number, handlers: LineHandlers): void {
  const splitter = new LineSplitter(maxBytes, handlers);
  stream.on("data", (chunk: Buffer) => splitter.push(chunk));
  stream.on("end", () => splitter.flush());
}
