package shade

import "github.com/oriel-hpc/oriel/kernels"

//go:generate go run ./gen -out stages_amd64.s

var vectorStages = map[kernels.Backend]*stages{
	kernels.AVX2:   {findSlopesAVX2, occludeAVX2, shadowAVX2, blurAVX2},
	kernels.AVX512: {findSlopesAVX512, occludeAVX512, shadowAVX512, blurAVX512},
}

func findSlopesAVX2(r *run)
func occludeAVX2(r *run)
func shadowAVX2(r *run)
func blurAVX2(r *run)

func findSlopesAVX512(r *run)
func occludeAVX512(r *run)
func shadowAVX512(r *run)
func blurAVX512(r *run)
