"use client";

import { Bell, BellOff, BellRing } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { notificationPermission, useNotificationsSetting } from "@/components/shell/hold-notifications";
import { Button } from "@/components/ui/button";
import { useToast } from "@/components/ui/toast";

export function NotifyButton(): ReactNode {
  const [permission, setPermission] = useState<ReturnType<typeof notificationPermission>>("default");
  const [setting, setSetting] = useNotificationsSetting();
  const toast = useToast();
  useEffect(() => setPermission(notificationPermission()), []);
  if (permission === "unsupported") return null;

  const on = permission === "granted" && setting === "on";
  async function toggle(): Promise<void> {
    if (on) return setSetting("off");
    const answer = await Notification.requestPermission();
    setPermission(answer);
    setSetting("on");
    if (answer === "denied")
      toast({ message: "The browser blocks notifications. Allow them in this site's settings." });
  }
  const OffIcon = permission === "denied" ? BellOff : Bell;
  return (
    <Button aria-pressed={on} title="A browser notification for each new hold" onClick={toggle}>
      {on ? <BellRing className="text-accent" /> : <OffIcon />}
      {on ? "Notifications on" : "Notify me"}
    </Button>
  );
}
