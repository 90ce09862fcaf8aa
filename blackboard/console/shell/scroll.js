// Returns to where the user had scrolled to, when they come back to an address.

import { useLayoutEffect } from "../ui/html.js";

const LOAD_TIMEOUT_MS = 3000;

const positions = new Map();

/** `view` changes whenever another page is shown in the element. */
export function useScrollRestoration(element, view) {
  useLayoutEffect(() => {
    const main = element.current;
    const wanted = positions.get(location.hash) ?? 0;
    const save = () => positions.set(location.hash, main.scrollTop);
    // The page grows as its data arrives.
    const observer = new MutationObserver(restore);
    function restore() {
      main.scrollTo(0, wanted);
      if (main.scrollTop >= wanted - 1) observer.disconnect();
    }
    observer.observe(main, { childList: true, subtree: true });
    restore();
    const timer = setTimeout(() => observer.disconnect(), LOAD_TIMEOUT_MS);
    main.addEventListener("click", save);
    return () => {
      clearTimeout(timer);
      observer.disconnect();
      main.removeEventListener("click", save);
    };
  }, [view]);
}
