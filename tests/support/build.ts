export { build } from "@/scripts/build/parts";
