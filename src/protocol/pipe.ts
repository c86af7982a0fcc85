import { Socket, type SocketConstructorOpts } from "node:net";
import type { Readable } from "node:stream";

const shared = Buffer.allocUnsafe(64 * 1024);

/**
 * Takes over a pipe that nothing has read from yet. Node allocates a buffer for every read, which costs a call as much
 * as all our checks do. The pipe that this gives reads into one buffer, so a `data` listener must copy what it keeps.
 */
export function withSharedBuffer(pipe: Readable): Readable {
  // `onread` is an option of new sockets alone, and a child's pipe has no public descriptor to make one from.
  const owner = pipe as { _handle?: unknown; isTTY?: boolean };
  if (!(pipe instanceof Socket) || !owner._handle || owner.isTTY || process.platform === "win32") return pipe;
  const callback = (bytes: number): boolean => {
    socket.emit("data", shared.subarray(0, bytes));
    return !socket.isPaused();
  };
  const options = { handle: owner._handle, writable: false, onread: { buffer: shared, callback } };
  const socket: Socket = new Socket(options as SocketConstructorOpts);
  owner._handle = null;
  return socket.once("close", () => pipe.destroy());
}
