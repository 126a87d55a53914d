export { Skeleton as default } from "@/components/audit/skeleton";
