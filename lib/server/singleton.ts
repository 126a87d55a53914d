/** One value per process. Next loads a module once for each of its bundles, so module state would not be shared. */
export function singleton<T>(name: string, create: () => T): () => T {
  const key = Symbol.for(`caper.${name}`);
  const store = globalThis as { [key: symbol]: T };
  return () => {
    if (!(key in store)) store[key] = create();
    return store[key] as T;
  };
}
