import type { ReactNode } from "react";
import { VisibleText } from "@/components/ui/visible-text";
import type { Token } from "./highlight";

export function Tokens({ tokens }: { tokens: Token[] }): ReactNode {
  return tokens.map(({ offset, text, className }) => (
    <span key={offset} className={className}>
      <VisibleText>{text}</VisibleText>
    </span>
  ));
}
