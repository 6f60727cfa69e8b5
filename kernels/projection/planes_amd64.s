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
DATA constants<>+28(SB)/4, $0x3f800000         // one
GLOBL constants<>(SB), RODATA|NOPTR, $32

#define RUN DI
#define VECTOR SI
#define PLANES Y15
#define WHOLE Y14
#define FINE Y13
#define COUNTS Y12
#define GREATEST Y11
#define OFFSETS Y10
#define SHIFT X9

// LOCATE is planeRun.at along an axis, whose fields lie so many bytes on. It adds the cells' offsets to OFFSETS,
// and leaves the cells in Y2.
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
	VMINPS       Y0, Y1, Y2; \
	VSUBPS       Y2, share, share; \
	VCVTTPS2DQ   Y2, Y1; \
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

// BEGIN readies the lanes. R8 is where the samples count from, and DX is 0 for float32.
#define BEGIN \
	MOVQ    vectorRun_values(VECTOR), R8; \
	MOVQ    vectorRun_shift(VECTOR), DX; \
	VMOVQ   DX, SHIFT; \
	VPBROADCASTD planeRun_First(RUN), PLANES; \
	VPADDD       steps<>(SB), PLANES, PLANES; \
	VXORPD       WHOLE, WHOLE, WHOLE; \
	VXORPD       FINE, FINE, FINE; \
	VPXOR        COUNTS, COUNTS, COUNTS; \
	VBROADCASTSS constants<>+20(SB), GREATEST

// SEEK sets OFFSETS to where the planes begin.
#define SEEK \
	VPBROADCASTD vectorRun_strides(VECTOR), OFFSETS; \
	VPMULLD      PLANES, OFFSETS, OFFSETS; \
	VPBROADCASTD vectorRun_base(VECTOR), Y0; \
	VPADDD       Y0, OFFSETS, OFFSETS

// TAKE adds the values in Y1, which are 0 unless they count, and goes on to the next planes.
#define TAKE \
	VBROADCASTSD planeRun_Scale(RUN), Y5; \
	VBROADCASTSD constants<>+0(SB), Y6; \
	VBROADCASTSD constants<>+8(SB), Y7; \
	VEXTRACTF128 $1, Y1, X2; \
	ADD(X1); \
	ADD(X2); \
	VPBROADCASTD constants<>+24(SB), Y0; \
	VPADDD       Y0, PLANES, PLANES

// FINISH stores what the lanes have found.
#define FINISH \
	VMOVUPD WHOLE, vectorRun_whole(VECTOR); \
	VMOVUPD FINE, vectorRun_fine(VECTOR); \
	VMOVDQU COUNTS, vectorRun_counts(VECTOR); \
	VMOVUPS GREATEST, vectorRun_greatest(VECTOR); \
	VZEROUPPER

// func addPlanesAVX2(p *planeRun, v *vectorRun, rounds int)
TEXT ·addPlanesAVX2(SB), NOSPLIT, $0-24
	MOVQ p+0(FP), RUN
	MOVQ v+8(FP), VECTOR
	MOVQ rounds+16(FP), CX

	BEGIN

	// R8 to R11 are where the four corners of a cell's face count from.
	MOVLQSX vectorRun_strides+4(VECTOR), AX
	MOVLQSX vectorRun_strides+8(VECTOR), BX
	LEAQ    (R8)(AX*1), R9
	LEAQ    (R8)(BX*1), R10
	LEAQ    (R9)(BX*1), R11

round:
	SEEK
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

	TAKE
	DECQ         CX
	JNZ          round

	FINISH
	RET

// LEAVE follows LOCATE, and turns the shares of the cells into those of the slabs at which the ray leaves them. Y3 is 1.
#define LEAVE(bytes, share) \
	VBROADCASTSS planeRun_exits+exits_Edge+bytes(RUN), Y0; \
	VCMPPS       $0, Y0, Y2, Y2; \
	VBROADCASTSS planeRun_exits+exits_Far+bytes(RUN), Y0; \
	VSUBPS       share, Y0, share; \
	VBROADCASTSS planeRun_exits+exits_PerRate+bytes(RUN), Y0; \
	VMULPS       Y0, share, share; \
	VXORPS       Y0, Y0, Y0; \
	VMAXPS       Y0, share, share; \
	VMINPS       Y3, share, share; \
	VBLENDVPS    Y2, Y3, share, share

// CELL takes the cells at some offsets, where they have a share. It adds them to the means in Y8, raises Y2 to those that
// count, and clears Y3 where one does not. It spoils the shares.
#define CELL(offsets, share, loaded) \
	VXORPS       Y1, Y1, Y1; \
	VCMPPS       $0x1e, Y1, share, Y0; \
	VPGATHERDD   Y0, (R8)(offsets*1), Y1; \
	TESTQ        DX, DX; \
	JZ           loaded; \
	VPBROADCASTD vectorRun_mask(VECTOR), Y0; \
	WIDEN(Y1); \
loaded: \
	VMULPS       share, Y1, Y0; \
	VADDPS       Y0, Y8, Y8; \
	VXORPS       Y0, Y0, Y0; \
	VCMPPS       $0x1e, Y0, share, share; \
	VBROADCASTSS constants<>+16(SB), Y0; \
	VANDPS       Y1, Y0, Y0; \
	VCMPPS       $0x12, vectorRun_most(VECTOR), Y0, Y0; \
	VANDPS       Y0, Y3, Y3; \
	VANDPS       Y0, share, share; \
	VBLENDVPS    share, Y1, Y2, Y0; \
	VMAXPS       Y0, Y2, Y2

// func addSlabsAVX2(p *planeRun, v *vectorRun, rounds int)
TEXT ·addSlabsAVX2(SB), NOSPLIT, $0-24
	MOVQ p+0(FP), RUN
	MOVQ v+8(FP), VECTOR
	MOVQ rounds+16(FP), CX
	LEAQ vectorRun_partial(VECTOR), BX
	BEGIN

round:
	SEEK
	VBROADCASTSS constants<>+28(SB), Y3
	LOCATE(0, Y7)
	LEAVE(0, Y7)
	LOCATE(4, Y8)
	LEAVE(4, Y8)

	// Y4 is the offsets of the second cells, and Y5 to Y7 are the shares of the three.
	VCMPPS       $0x11, Y8, Y7, Y4
	VPBROADCASTD vectorRun_steps(VECTOR), Y0
	VPBROADCASTD vectorRun_steps+4(VECTOR), Y1
	VBLENDVPS    Y4, Y0, Y1, Y4
	VPADDD       OFFSETS, Y4, Y4
	VMINPS       Y8, Y7, Y5
	VMAXPS       Y8, Y7, Y7
	VSUBPS       Y5, Y7, Y6
	VSUBPS       Y7, Y3, Y7

	VXORPS       Y8, Y8, Y8
	VBROADCASTSS constants<>+20(SB), Y2
	VPCMPEQD     Y3, Y3, Y3
	CELL(OFFSETS, Y5, first)
	CELL(Y4, Y6, second)
	VPBROADCASTD vectorRun_steps(VECTOR), Y0
	VPBROADCASTD vectorRun_steps+4(VECTOR), Y1
	VPADDD       Y0, OFFSETS, OFFSETS
	VPADDD       Y1, OFFSETS, OFFSETS
	CELL(OFFSETS, Y7, third)

	// The shares now mark the cells that count.
	VORPS     Y5, Y6, Y6
	VORPS     Y6, Y7, Y7
	VANDNPS   Y7, Y3, Y7
	VMOVMSKPS Y7, AX
	MOVB      AX, (BX)
	INCQ      BX

	VPADDD    Y3, COUNTS, COUNTS
	VBLENDVPS Y3, Y2, GREATEST, Y0
	VMAXPS    Y0, GREATEST, GREATEST
	VANDPS    Y3, Y8, Y1
	TAKE
	DECQ      CX
	JNZ       round

	FINISH
	RET
