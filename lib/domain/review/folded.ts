import { shortPath } from "../files/path-kinds";
import type { Report } from "../report";

const MAX_MATCHES = 200;

export interface FoldedMatches {
  paths: string[];
  total: number;
  /** The folds that only count some of their files. */
  unnamed: { path: string; count: number }[];
}

/** A path is found whatever its case, the form of its accents, or the spaces that were pasted around it. */
export function pathMatcher(search: string): (path: string | undefined) => boolean {
  const plain = (text: string): string => text.normalize().toLowerCase();
  const needle = plain(search.trim());
  return (path) => path !== undefined && plain(path).includes(needle);
}

export function searchFolds(report: Report, search: string): FoldedMatches {
  const folds = report.folds.map(({ path, entries, samples, created, modified, deleted }) => {
    const named = entries?.map((entry) => (entry ? `${path}/${entry}` : path)) ?? samples.map((one) => one.path);
    return { path: shortPath(path, report), named, count: created + modified + deleted - named.length };
  });
  const paths = folds.flatMap(({ named }) => named.map((path) => shortPath(path, report))).filter(pathMatcher(search));
  return {
    paths: paths.slice(0, MAX_MATCHES),
    total: paths.length,
    unnamed: folds.filter(({ count }) => count > 0).map(({ path, count }) => ({ path, count })),
  };
}
