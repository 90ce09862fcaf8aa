import { useLayoutEffect, useState } from "./html.js";

/** A value outside any component. `use()` reads it in a component, and re-renders on change. */
export function createStore(value) {
  const listeners = new Set();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const notify of listeners) notify({});
    },
    /** Changes it without a render, for a caller that is rendering. */
    replace(next) {
      value = next;
    },
    use() {
      const [, notify] = useState();
      const rendered = value;
      useLayoutEffect(() => {
        listeners.add(notify);
        if (rendered !== value) notify({});
        return () => listeners.delete(notify);
      }, []);
      return value;
    },
  };
}
