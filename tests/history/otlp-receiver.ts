import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type RequestListener } from "node:http";
import { createServer as createTlsServer, type ServerOptions } from "node:https";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { onCleanUp } from "../support/cleanup";

// OpenTelemetry's own code, generated from its .proto files.
const root = createRequire(import.meta.url)("@opentelemetry/otlp-transformer/build/src/generated/root");
const { ExportLogsServiceRequest: Request, ExportLogsServiceResponse: Response } =
  root.opentelemetry.proto.collector.logs.v1;

type KeyValues = { key: string; value: { stringValue?: string; intValue?: string } }[];
type Attributes = Record<string, string | number | undefined>;

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  resource: Attributes;
  records: { attributes: Attributes; timeUnixNano: string }[];
}

interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body?: string;
  partialSuccess?: { rejectedLogRecords: number; errorMessage: string };
  /** It keeps the rows, and its answer is lost. */
  hangsUp?: boolean;
}

export interface Receiver {
  url: string;
  /** The requests whose rows it kept. */
  kept: Received[];
  answer: (request: Received) => Answer | undefined;
  seqs(): unknown[];
}

function attributesOf(pairs: KeyValues): Attributes {
  return Object.fromEntries(pairs.map(({ key, value }) => [key, value.stringValue ?? Number(value.intValue)]));
}

/** Takes OTLP/HTTP logs on loopback, in both encodings. */
export async function startReceiver(tls?: ServerOptions): Promise<Receiver> {
  const listener: RequestListener = async (request, response) => {
    const { headers, url: path = "" } = request;
    const sent = await buffer(request);
    const bytes = headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    const isJson = headers["content-type"] === "application/json";
    const message = isJson ? Request.fromObject(JSON.parse(bytes.toString())) : Request.decode(bytes);
    const [{ resource, scopeLogs }] = Request.toObject(message, { longs: String }).resourceLogs;
    const records = scopeLogs[0].logRecords.map((record: { attributes: KeyValues }) => ({
      ...record,
      attributes: attributesOf(record.attributes),
    }));
    const received = { path, headers, resource: attributesOf(resource.attributes), records };
    const { status = 200, partialSuccess, hangsUp, ...answer } = receiver.answer(received) ?? {};
    if (status === 200 && !answer.body) receiver.kept.push(received);
    if (hangsUp) return void request.socket.destroy();
    const body = isJson ? JSON.stringify({ partialSuccess }) : Response.encode({ partialSuccess }).finish();
    response.writeHead(status, { "content-type": headers["content-type"], ...answer.headers }).end(answer.body ?? body);
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => void server.close().closeAllConnections());
  const receiver: Receiver = {
    url: `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    kept: [],
    answer: () => undefined,
    seqs: () => receiver.kept.flatMap(({ records }) => records.map(({ attributes }) => attributes["caper.audit.seq"])),
  };
  return receiver;
}
