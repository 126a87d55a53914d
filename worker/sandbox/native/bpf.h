// Writes one classic BPF program, whose jumps go to labels.
#pragma once
#include "caper.h"
#include <linux/filter.h>

typedef int label;
// The instruction after the jump.
enum { NEXT = 0 };

label new_label(void);
// The label stands for the next instruction that is written.
void place(label target);
void load(size_t offset);
void keep_bits(uint32_t mask);
void jump(int test, uint32_t value, label if_true, label if_false);
void give(uint32_t action);
struct sock_fprog assemble(void);
