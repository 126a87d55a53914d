import { useEffect, useState } from "react";

/** Text that outlasts a reload and a visit to another page, for as long as the tab is open. */
export function useDraft(name: string): [string, (text: string) => void] {
  const key = `caper-draft-${name}`;
  const [draft, setDraft] = useState("");
  useEffect(() => setDraft((typed) => typed || (sessionStorage.getItem(key) ?? "")), [key]);

  function save(text: string): void {
    setDraft(text);
    if (text) sessionStorage.setItem(key, text);
    else sessionStorage.removeItem(key);
  }
  return [draft, save];
}
