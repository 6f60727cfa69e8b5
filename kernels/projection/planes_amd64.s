#include "go_asm.h"
#include "textflag.h"

DATA steps<>+0(SB)/8, $0x0000000100000000
DATA steps<>+8(SB)/8, $0x0000000300000002
DATA steps<>+16(SB)/8, $0x0000000500000004
DATA steps<>+24(SB)/8, $0x0000000700000006
GLOBL steps<>(SB), RODATA|NOPTR, $32

DATA constants<>+0(SB)/8, $54043195528445952.0 // wholeRounder
DATA constants<>+8(SB)/8, $98304.0             // fineRounder
DATA constants<>+16(SB)/4, $0x7fffffff         // all but the sign
DATA constants<>+20(SB)/4, $0xff800000         // minus infinity
DATA constants<>+24(SB)/4, $8
GLOBL constants<>(SB), RODATA|NOPTR, $28

#define RUN DI
#define VECTOR SI
#define PLANES Y15
#define WHOLE Y14
#define FINE Y13
#define COUNTS Y12
#define GREATEST Y11
#define OFFSETS Y10
#define SHIFT X9

// LOCATE is planeRun.at along an axis, whose fields lie so many bytes on. It adds the cells' offsets to OFFSETS.
#define LOCATE(bytes, share) \
	VCVTDQ2PS    PLANES, share; \
	VBROADCASTSS planeRun_Rate+bytes(RUN), Y0; \
	VMULPS       Y0, share, share; \
	VBROADCASTSS planeRun_Start+bytes(RUN), Y0; \
	VADDPS       Y0, share, share; \
	VROUNDPS     $9, share, Y1; \
	VXORPS       Y0, Y0, Y0; \
	VMAXPS       Y0, Y1, Y1; \
	VBROADCASTSS planeRun_Last+bytes(RUN), Y0; \
	VMINPS       Y0, Y1, Y1; \
	VSUBPS       Y1, share, share; \
	VCVTTPS2DQ   Y1, Y1; \
	VPBROADCASTD vectorRun_strides+4+bytes(VECTOR), Y0; \
	VPMULLD      Y0, Y1, Y1; \
	VPADDD       Y1, OFFSETS, OFFSETS

#define GATHER(from, to) \
	VPCMPEQD   Y0, Y0, Y0; \
	VPXOR      to, to, to; \
	VPGATHERDD Y0, (from)(OFFSETS*1), to

#define WIDEN(v) \
	VPSLLD    SHIFT, v, v; \
	VPSRAD    SHIFT, v, v; \
	VPAND     Y0, v, v; \
	VCVTDQ2PS v, v

// MIX leaves a + (b - a)·share in a.
#define MIX(a, b, share) \
	VSUBPS a, b, b; \
	VMULPS share, b, b; \
	VADDPS b, a, a

// ADD adds four values to the sums. Y5 has the scale, and Y6 and Y7 the rounders.
#define ADD(values) \
	VCVTPS2PD values, Y3; \
	VMULPD    Y5, Y3, Y3; \
	VADDPD    Y6, Y3, Y4; \
	VSUBPD    Y6, Y4, Y4; \
	VADDPD    Y4, WHOLE, WHOLE; \
	VSUBPD    Y4, Y3, Y3; \
	VADDPD    Y7, Y3, Y3; \
	VSUBPD    Y7, Y3, Y3; \
	VADDPD    Y3, FINE, FINE

// func addPlanesAVX2(p *planeRun, v *vectorRun, rounds int)
TEXT ·addPlanesAVX2(SB), NOSPLIT, $0-24
	MOVQ p+0(FP), RUN
	MOVQ v+8(FP), VECTOR
	MOVQ rounds+16(FP), CX

	// R8 to R11 are where the four corners of a cell's face count from.
	MOVQ    vectorRun_values(VECTOR), R8
	MOVLQSX vectorRun_strides+4(VECTOR), AX
	MOVLQSX vectorRun_strides+8(VECTOR), BX
	LEAQ    (R8)(AX*1), R9
	LEAQ    (R8)(BX*1), R10
	LEAQ    (R9)(BX*1), R11
	MOVQ    vectorRun_shift(VECTOR), DX
	VMOVQ   DX, SHIFT

	VPBROADCASTD planeRun_First(RUN), PLANES
	VPADDD       steps<>(SB), PLANES, PLANES
	VXORPD       WHOLE, WHOLE, WHOLE
	VXORPD       FINE, FINE, FINE
	VPXOR        COUNTS, COUNTS, COUNTS
	VBROADCASTSS constants<>+20(SB), GREATEST

round:
	VPBROADCASTD vectorRun_strides(VECTOR), OFFSETS
	VPMULLD      PLANES, OFFSETS, OFFSETS
	VPBROADCASTD vectorRun_base(VECTOR), Y0
	VPADDD       Y0, OFFSETS, OFFSETS
	LOCATE(0, Y7)
	LOCATE(4, Y8)
	GATHER(R8, Y1)
	GATHER(R9, Y2)
	GATHER(R10, Y3)
	GATHER(R11, Y4)
	TESTQ        DX, DX
	JZ           mix
	VPBROADCASTD vectorRun_mask(VECTOR), Y0
	WIDEN(Y1)
	WIDEN(Y2)
	WIDEN(Y3)
	WIDEN(Y4)

mix:
	MIX(Y1, Y2, Y7)
	MIX(Y3, Y4, Y7)
	MIX(Y1, Y3, Y8)

	// Y2 marks the values that count.
	VBROADCASTSS constants<>+16(SB), Y2
	VANDPS       Y1, Y2, Y2
	VBROADCASTSS planeRun_Most(RUN), Y0
	VCMPPS       $0x12, Y0, Y2, Y2
	VPADDD       Y2, COUNTS, COUNTS
	VBLENDVPS    Y2, Y1, GREATEST, Y0
	VMAXPS       Y0, GREATEST, GREATEST
	VANDPS       Y2, Y1, Y1

	VBROADCASTSD planeRun_Scale(RUN), Y5
	VBROADCASTSD constants<>+0(SB), Y6
	VBROADCASTSD constants<>+8(SB), Y7
	VEXTRACTF128 $1, Y1, X2
	ADD(X1)
	ADD(X2)

	VPBROADCASTD constants<>+24(SB), Y0
	VPADDD       Y0, PLANES, PLANES
	DECQ         CX
	JNZ          round

	VMOVUPD WHOLE, vectorRun_whole(VECTOR)
	VMOVUPD FINE, vectorRun_fine(VECTOR)
	VMOVDQU COUNTS, vectorRun_counts(VECTOR)
	VMOVUPS GREATEST, vectorRun_greatest(VECTOR)
	VZEROUPPER
	RET
