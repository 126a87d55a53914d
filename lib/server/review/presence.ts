import { randomUUID } from "node:crypto";
import type { Person, Presence } from "@/lib/domain/review/live";
import { publish, subscribe } from "../db/notifications";
import { log } from "../log";
import { singleton } from "../singleton";

// Replicas tell each other who is looking, and nothing is stored. A visit that is not renewed lapses.
const TOPIC = "presence";
const RENEW_MS = 10_000;
const LAPSE_MS = 25_000;

interface Visit {
  commandId: string;
  person: Person;
}

type Message = { kind: "here"; key: string; visit: Visit } | { kind: "gone"; key: string } | { kind: "roll-call" };

interface Room {
  own: Map<string, Visit>;
  known: Map<string, Visit & { until: number }>;
  listeners: Set<(presence: Presence) => void>;
  outbox: Promise<void>;
  telling?: NodeJS.Timeout;
}

const room = singleton<Room>("presence", () => {
  subscribe(TOPIC, receive);
  setInterval(renew, RENEW_MS).unref();
  return { own: new Map(), known: new Map(), listeners: new Set(), outbox: Promise.resolve() };
});

/** In order, so that a short visit's "gone" cannot overtake its "here". */
function send(message: Message): void {
  const state = room();
  state.outbox = state.outbox
    .then(() => publish(TOPIC, message))
    .catch((err) => log.debug({ err }, "presence not sent"));
}

function renew(): void {
  for (const [key, visit] of room().own) send({ kind: "here", key, visit });
  tellListeners();
}

function receive(message: Message | null): void {
  if (message === null) send({ kind: "roll-call" });
  else if (message.kind === "roll-call") renew();
  else if (message.kind === "gone") room().known.delete(message.key);
  else room().known.set(message.key, { ...message.visit, until: Date.now() + LAPSE_MS });
  tellListeners();
}

function currentPresence(): Presence {
  const { known } = room();
  const people = new Map<string, Person[]>();
  for (const [key, { commandId, person, until }] of known) {
    const here = people.get(commandId) ?? [];
    if (until < Date.now()) known.delete(key);
    else if (!here.some(({ id }) => id === person.id)) people.set(commandId, [...here, person]);
  }
  return Object.fromEntries(people);
}

/** Once for a burst of messages. */
function tellListeners(): void {
  const state = room();
  state.telling ??= setTimeout(() => {
    state.telling = undefined;
    const presence = currentPresence();
    for (const listener of state.listeners) listener(presence);
  }, 100).unref();
}

/** Tells the listener who is looking at what. Returns the function that ends it. */
export function watchPresence(listener: (presence: Presence) => void): () => void {
  const { listeners } = room();
  if (listeners.size === 0) send({ kind: "roll-call" });
  listeners.add(listener);
  listener(currentPresence());
  return () => listeners.delete(listener);
}

/** Shows a person as looking at a command, until the returned function is called. */
export function announceVisit(visit: Visit): () => void {
  const key = randomUUID();
  room().own.set(key, visit);
  send({ kind: "here", key, visit });
  return () => {
    room().own.delete(key);
    send({ kind: "gone", key });
  };
}
