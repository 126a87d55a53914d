#include "caper.h"

int main(int count, char **args) {
  const char *mode = count > 1 ? args[1] : "";
  if (!strcmp(mode, "run")) return run();
  if (!strcmp(mode, "enter") && count > 2) return enter(args + 2);
  if (!strcmp(mode, "enter-machine") && count > 3) return enter_machine(args[2], args + 3);
  if (!strcmp(mode, "serve") && count == 4) return serve(args[2], args[3]);
  if (!strcmp(mode, "relay") && count == 5) return relay(args[2], args[3], args[4]);
  if (!strcmp(mode, "do") && count > 2) {
    if (perform(args + 2)) fail(args[2]);
    return 0;
  }
  fputs("usage: caper-sys run | enter PROGRAM... | enter-machine ROOT PROGRAM... | serve IN OUT\n"
        "       | relay PROXY_PORT HOST PORT | do OPERATION...\n",
        stderr);
  return 2;
}
