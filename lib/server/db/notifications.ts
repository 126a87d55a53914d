import { randomUUID } from "node:crypto";
import pg from "pg";
import { log } from "../log";
import { singleton } from "../singleton";
import { connectionOptions } from ".";
import { query, type Sql, sql } from "./sql";

const CHANNEL = "caper";
const RECONNECT_MS = 250;

/** Null means that messages may have been missed, so the listener should read the database again. */
export type Listener<Message> = (message: Message | null) => void;

interface Envelope {
  topics: string[];
  message: unknown;
  /** The process that has delivered it to its own listeners already. */
  deliveredBy?: string;
}

interface Hub {
  id: string;
  listeners: Map<string, Set<Listener<never>>>;
  listening?: boolean;
}

const hub = singleton<Hub>("notifications", () => ({ id: randomUUID(), listeners: new Map() }));

export function deliverLocally(topics: Iterable<string>, message: unknown): void {
  for (const topic of topics) {
    for (const listener of [...(hub().listeners.get(topic) ?? [])]) {
      try {
        listener(message as never);
      } catch (err) {
        log.error({ err, topic }, "a listener failed");
      }
    }
  }
}

export function wakeAllListeners(): void {
  deliverLocally([...hub().listeners.keys()], null);
}

function connect(): void {
  const state = hub();
  const client = new pg.Client(connectionOptions());
  state.listening = true;
  let lost = false;
  const reconnect = (): void => {
    if (lost) return;
    lost = true;
    void client.end();
    setTimeout(connect, RECONNECT_MS).unref();
  };
  client.on("error", reconnect).on("end", reconnect);
  client.on("notification", ({ payload = "" }) => {
    const { topics, message, deliveredBy } = JSON.parse(payload) as Envelope;
    if (deliveredBy !== state.id) deliverLocally(topics, message);
  });
  client
    .connect()
    .then(() => client.query(`LISTEN ${CHANNEL}`))
    .then(wakeAllListeners, reconnect);
}

/** Hears the topic from every replica, across restarts of the database. Returns the function that ends it. */
export function subscribe<Message>(topic: string, listener: Listener<Message>): () => void {
  const { listeners, listening } = hub();
  if (!listening) connect();
  const group = listeners.get(topic) ?? new Set();
  listeners.set(topic, group.add(listener));
  return () => {
    if (group.delete(listener) && group.size === 0) listeners.delete(topic);
  };
}

/** An expression that sends the message when its transaction commits. Both arguments are SQL, of type `text[]` and `json`. */
export function notifyExpression(topics: Sql, message: Sql, willDeliverLocally: boolean): Sql {
  const deliveredBy = willDeliverLocally ? hub().id : null;
  return sql`pg_notify(${CHANNEL}::text,
    json_build_object('topics', ${topics}, 'message', ${message}, 'deliveredBy', ${deliveredBy}::text)::text)`;
}

/** The message must be under 7 KB as JSON. */
export async function publish(topic: string, message: object | null): Promise<void> {
  await query(sql`SELECT ${notifyExpression(sql`${[topic]}::text[]`, sql`${JSON.stringify(message)}::json`, false)}`);
}
