import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { installRoot } from "@/lib/host/install-root";
import { stopWithParent } from "./up/parent";

stopWithParent();
import(pathToFileURL(join(installRoot(), "dist/app/server.js")).href);
