#include "go_asm.h"
#include "textflag.h"

#define DST      DI
#define SRC      SI
#define INDEX    AX
#define COUNT    CX
#define ENCODING DX

#define INTEGERS(extend, size) \
	extend    (SRC)(INDEX*size), Y0; \
	VCVTDQ2PS Y0, Y0

// NEXT stores eight values, and returns if they were the last.
#define NEXT(loop) \
	VMOVUPS Y0, (DST)(INDEX*4); \
	ADDQ    $8, INDEX;          \
	CMPQ    INDEX, COUNT;       \
	JLT     loop;               \
	VZEROUPPER;                 \
	RET

#define CASE(encoding, loop) \
	CMPB ENCODING, $encoding; \
	JEQ  loop

// func widenAVX2(dst []float32, src []byte, e Encoding)
TEXT ·widenAVX2(SB), NOSPLIT, $0-49
	MOVQ dst_base+0(FP), DST
	MOVQ dst_len+8(FP), COUNT
	MOVQ src_base+24(FP), SRC
	MOVB e+48(FP), ENCODING
	XORQ INDEX, INDEX
	CASE(const_Uint8, uint8s)
	CASE(const_Int8, int8s)
	CASE(const_Uint16, uint16s)
	CASE(const_Int16, int16s)

float16s:
	VCVTPH2PS (SRC)(INDEX*2), Y0
	NEXT(float16s)

uint8s:
	INTEGERS(VPMOVZXBD, 1)
	NEXT(uint8s)

int8s:
	INTEGERS(VPMOVSXBD, 1)
	NEXT(int8s)

uint16s:
	INTEGERS(VPMOVZXWD, 2)
	NEXT(uint16s)

int16s:
	INTEGERS(VPMOVSXWD, 2)
	NEXT(int16s)
