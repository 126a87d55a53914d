import type { ReactNode } from "react";
import type { FormAction } from "@/components/ui/action-form";
import { Card } from "@/components/ui/card";
import { formatCount, formatDollars } from "@/components/ui/format";
import { Table, Td, Th, Tr } from "@/components/ui/table";
import { VisibleText } from "@/components/ui/visible-text";
import { costOf, type ModelUse } from "@/lib/domain/history/overview";
import { PriceButton } from "./price-button";

const COUNTS = [
  ["calls", "Calls"],
  ["failures", "Failed"],
  ["inputTokens", "Tokens in"],
  ["outputTokens", "Tokens out"],
] as const;

export function ModelCost({ models, savePrice }: { models: ModelUse[]; savePrice?: FormAction<void> }): ReactNode {
  return (
    <Card flush title="Model cost" description="Tokens as the endpoint reported them, at the price that you set.">
      {models.length === 0 ? (
        <p className="p-4 text-muted">No model was called in this period.</p>
      ) : (
        <Table label="Cost by model" className="tabular-nums">
          <thead>
            <tr>
              <Th>Model</Th>
              {COUNTS.map(([name, label]) => (
                <Th key={name} className="text-right">
                  {label}
                </Th>
              ))}
              <Th className="text-right">Cost</Th>
            </tr>
          </thead>
          <tbody>
            {models.map((use) => {
              const cost = costOf(use);
              return (
                <Tr key={use.model}>
                  <Td className="whitespace-nowrap font-mono text-xs">
                    <VisibleText oneLine>{use.model}</VisibleText>
                  </Td>
                  {COUNTS.map(([name]) => (
                    <Td key={name} className="text-right">
                      {formatCount(use[name])}
                    </Td>
                  ))}
                  <Td>
                    <div className="flex items-center justify-end gap-3 whitespace-nowrap">
                      {cost === null ? <span className="text-muted">No price</span> : formatDollars(cost)}
                      {savePrice && <PriceButton use={use} action={savePrice} />}
                    </div>
                  </Td>
                </Tr>
              );
            })}
          </tbody>
        </Table>
      )}
    </Card>
  );
}
