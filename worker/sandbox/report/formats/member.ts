export interface Member {
  /** Empty for a compressed stream that holds one nameless file. */
  name: string;
  content: Buffer;
}

/** An archive's files in order, with undefined for each part that cannot be read. */
export type Members = Iterable<Member | undefined>;
