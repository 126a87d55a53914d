import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { installRoot } from "@/lib/machine/install-root";
import { surviveFailedOutput } from "@/lib/machine/output";
import { stopWithParent } from "./up/parent";

surviveFailedOutput();
stopWithParent();
import(pathToFileURL(join(installRoot(), "dist/app/server.js")).href);
