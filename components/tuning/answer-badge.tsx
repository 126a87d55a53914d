import { ThumbsDown, ThumbsUp } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { Answer } from "@/lib/domain/tuning/cells";

/** What people said of a command, if anyone did. */
export function AnswerBadge({ answer }: { answer: Answer | null }): ReactNode {
  if (answer === null) return null;
  return (
    <Badge tone={answer === "commit" ? "ok" : "danger"}>
      {answer === "commit" ? <ThumbsUp /> : <ThumbsDown />}
      {answer === "commit" ? "Accepted" : "Rejected"}
    </Badge>
  );
}
