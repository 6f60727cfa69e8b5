#include "textflag.h"

#define LO     DI
#define HI     DX
#define VALUES SI
#define INDEX  AX
#define COUNT  CX

// MINPS and MAXPS give their first operand, the old bound, when a value is NaN.
#define STRETCH(at) \
	MOVUPS at(VALUES)(INDEX*4), X0; \
	MOVAPS X0, X1;                  \
	MOVUPS at(LO)(INDEX*4), X2;     \
	MOVUPS at(HI)(INDEX*4), X3;     \
	MINPS  X2, X0;                  \
	MAXPS  X3, X1;                  \
	MOVUPS X0, at(LO)(INDEX*4);     \
	MOVUPS X1, at(HI)(INDEX*4)

// func stretchSSE(lo, hi, values []float32)
TEXT ·stretchSSE(SB), NOSPLIT, $0-72
	MOVQ lo_base+0(FP), LO
	MOVQ hi_base+24(FP), HI
	MOVQ values_base+48(FP), VALUES
	MOVQ values_len+56(FP), COUNT
	XORQ INDEX, INDEX
	JMP  test

loop:
	STRETCH(0)
	STRETCH(16)
	ADDQ $8, INDEX

test:
	CMPQ INDEX, COUNT
	JLT  loop
	RET
