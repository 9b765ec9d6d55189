#ifndef CURRY_VM_H
#define CURRY_VM_H

#include "heap.h"
#include "program.h"

/* Evaluates the definitions in order. */
void run_program(const Program *program, Heap *heap);

#endif
