/* Prints the PTX of liboriel's kernel. */
#include "../oriel/gather.c"

#include <stdio.h>

int main(void) { return fputs(KERNEL, stdout) < 0; }
