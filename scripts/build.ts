import { messageOf } from "@/lib/domain/common/errors";
import { build, isPart, PART_NAMES } from "./build/parts";

const names = process.argv.slice(2);
const unknown = names.find((name) => !isPart(name));
if (unknown !== undefined) {
  console.error(`There is no part named "${unknown}". Choose from: ${PART_NAMES.join(", ")}.`);
  process.exit(2);
}

try {
  await build(...(names.length > 0 ? names.filter(isPart) : PART_NAMES));
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}
