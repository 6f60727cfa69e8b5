package volume

import "github.com/oriel-hpc/oriel/kernels"

//go:generate go run ./gen -out stages_amd64.s

var vectorStages = map[kernels.Backend]*stages{
	kernels.AVX2: {
		aim:         aimAVX2,
		locate:      locateAVX2,
		fetchPoints: fetchPointsAVX2,
		fetchCells:  fetchCellsAVX2,
		hide:        hideAVX2,
		classify:    classifyAVX2,
		paint:       paintAVX2,
		shadePoints: shadePointsAVX2,
		shadeCells:  shadeCellsAVX2,
		mix:         mixAVX2,
		blend:       blendAVX2,
		finish:      finishAVX2,
	},
	kernels.AVX512: {
		aim:          aimAVX512,
		locate:       locateAVX512,
		fetchPoints:  fetchPointsAVX512,
		fetchCells:   fetchCellsAVX512,
		fetchWindows: fetchWindowsAVX512,
		hide:         hideAVX512,
		classify:     classifyAVX512,
		paint:        paintAVX512,
		shadePoints:  shadePointsAVX512,
		shadeCells:   shadeCellsAVX512,
		mix:          mixAVX512,
		blend:        blendAVX512,
		finish:       finishAVX512,
	},
}

var scanners = map[kernels.Backend]scanner{kernels.AVX2: {1, scanAVX2}, kernels.AVX512: {2, scanAVX512}}

func scanAVX2(s *scan)
func scanAVX512(s *scan)

func aimAVX2(f *Field, r *Rays, p *packet)
func locateAVX2(f *Field, p *packet)
func fetchPointsAVX2(f *Field, p *packet)
func fetchCellsAVX2(f *Field, p *packet)
func hideAVX2(f *Field, p *packet)
func classifyAVX2(f *Field, p *packet)
func paintAVX2(f *Field, p *packet)
func shadePointsAVX2(f *Field, p *packet)
func shadeCellsAVX2(f *Field, p *packet)
func mixAVX2(p, other *packet)
func blendAVX2(p *packet)
func finishAVX2(p *packet)

func aimAVX512(f *Field, r *Rays, p *packet)
func locateAVX512(f *Field, p *packet)
func fetchPointsAVX512(f *Field, p *packet)
func fetchCellsAVX512(f *Field, p *packet)
func fetchWindowsAVX512(f *Field, p *packet)
func hideAVX512(f *Field, p *packet)
func classifyAVX512(f *Field, p *packet)
func paintAVX512(f *Field, p *packet)
func shadePointsAVX512(f *Field, p *packet)
func shadeCellsAVX512(f *Field, p *packet)
func mixAVX512(p, other *packet)
func blendAVX512(p *packet)
func finishAVX512(p *packet)
