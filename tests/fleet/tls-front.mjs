// A proxy that adds TLS, in a network namespace from which only a Unix socket leads to the app.
import { connect } from "node:net";
import { createServer } from "node:tls";

const { KEY: key, CERT: cert, SOCKET: socket } = process.env;
createServer({ key, cert }, (client) => {
  const app = connect(socket);
  client.on("error", () => app.destroy()).pipe(app);
  app.on("error", () => client.destroy()).pipe(client);
}).listen(443, () => console.log("listening"));
