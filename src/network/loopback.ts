/** Whether an address names this machine. The URL parser has already put an IP address in its one normal form. */
export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}
