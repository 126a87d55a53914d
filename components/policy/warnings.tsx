import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { VisibleText } from "@/components/ui/visible-text";

export function Warnings({ warnings }: { warnings: string[] }): ReactNode {
  return (
    warnings.length > 0 && (
      <Notice tone="warn" title="Check this policy">
        {[...new Set(warnings)].map((warning) => (
          <p key={warning}>
            <VisibleText>{warning}</VisibleText>
          </p>
        ))}
      </Notice>
    )
  );
}
