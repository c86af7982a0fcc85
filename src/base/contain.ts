/** The same functions, which hand `onFault` whatever they throw. Without it, they are left as they are. */
export function contained<T extends object>(handlers: T, onFault?: (error: unknown) => void): T {
  if (!onFault) return handlers;
  const guarded = (handler: (...args: unknown[]) => void) => {
    return (...args: unknown[]): void => {
      try {
        handler(...args);
      } catch (error) {
        onFault(error);
      }
    };
  };
  return Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, guarded(handler as never)])) as T;
}
