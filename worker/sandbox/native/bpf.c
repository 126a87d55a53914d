#include "bpf.h"

enum { MAX_INSTRUCTIONS = 512, MAX_LABELS = 512 };
_Static_assert(MAX_INSTRUCTIONS <= BPF_MAXINSNS, "the kernel would refuse so long a program");

static struct sock_filter program[MAX_INSTRUCTIONS];
static struct {
  label if_true, if_false;
} targets[MAX_INSTRUCTIONS];
static int length, places[MAX_LABELS];
static label last_label = NEXT;

static void require(bool holds, const char *otherwise) {
  if (holds) return;
  errno = EINVAL;
  fail(otherwise);
}

label new_label(void) {
  require(last_label + 1 < MAX_LABELS, "the seccomp filter has too many labels");
  return ++last_label;
}

void place(label target) { places[target] = length; }

static void add(int code, uint32_t value, label if_true, label if_false) {
  require(length < MAX_INSTRUCTIONS, "the seccomp filter is too long");
  targets[length].if_true = if_true;
  targets[length].if_false = if_false;
  program[length++] = (struct sock_filter){.code = code, .k = value};
}

void load(size_t offset) { add(BPF_LD | BPF_W | BPF_ABS, offset, NEXT, NEXT); }
void keep_bits(uint32_t mask) { add(BPF_ALU | BPF_AND | BPF_K, mask, NEXT, NEXT); }
void jump(int test, uint32_t value, label if_true, label if_false) { add(BPF_JMP | test | BPF_K, value, if_true, if_false); }
void give(uint32_t action) { add(BPF_RET | BPF_K, action, NEXT, NEXT); }

// A jump goes forward only, by one byte's worth. A label that was never placed counts as behind it.
static uint8_t distance(int from, label target) {
  if (target == NEXT) return 0;
  int skipped = places[target] - (from + 1);
  require(skipped >= 0 && skipped <= UINT8_MAX && places[target] < length, "a jump in the seccomp filter misses its label");
  return skipped;
}

struct sock_fprog assemble(void) {
  for (int index = 0; index < length; index++) {
    program[index].jt = distance(index, targets[index].if_true);
    program[index].jf = distance(index, targets[index].if_false);
  }
  return (struct sock_fprog){length, program};
}
