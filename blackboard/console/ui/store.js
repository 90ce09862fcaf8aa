import { useLayoutEffect, useState } from "./html.js";

/** One value that lives outside any component. `use()` reads it in one, and follows it. */
export function createStore(value) {
  const followers = new Set();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const follow of followers) follow({});
    },
    use() {
      const [, follow] = useState();
      const read = value;
      useLayoutEffect(() => {
        followers.add(follow);
        if (read !== value) follow({});
        return () => followers.delete(follow);
      }, []);
      return value;
    },
  };
}
