import { cancelCommand } from "@/lib/server/commands/cancel";
import { commandAction } from "@/lib/server/http/command-action";

export const POST = commandAction("submit", cancelCommand);
