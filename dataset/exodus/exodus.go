// Package exodus reads Exodus II meshes, also where each rank has written a file of its own.
package exodus

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Extensions are the usual ones. A file may have any other.
const Extensions = ".e .exo .ex2 .exii .exo2 .exodus .g .gen .par"

// Format reads Exodus II.
var Format = &container.Format{Claims: claims, Steps: steps, Open: open}

// rankName matches a name such as mesh.e.16.03, which has the number of ranks and then the rank.
var rankName = regexp.MustCompile(`^(.+)\.([1-9]\d{0,6})\.(\d{1,7})$`)

// claims also takes a file that is named like Exodus and cannot be read, so that the reason is told.
func claims(path string) bool {
	name := strings.ToLower(rankName.ReplaceAllString(path, "$1"))
	named := slices.Contains(strings.Fields(Extensions), filepath.Ext(name)) && nc.HasMagic(path)
	if !named && !nc.Is(path) {
		return false
	}
	f, err := nc.Open(path)
	if err != nil {
		return named
	}
	return f.Length("num_dim") > 0 && (f.Variable("coord") != nil || f.Variable("coordx") != nil || f.Attributes["floating_point_word_size"].Numbers != nil)
}

// rankFiles returns the files of all the ranks, given one of them, or else that file alone.
func rankFiles(path string) []string {
	match := rankName.FindStringSubmatch(path)
	if match == nil {
		return []string{path}
	}
	ranks, _ := strconv.Atoi(match[2]) // the pattern allows only numbers
	if rank, _ := strconv.Atoi(match[3]); rank >= ranks {
		return []string{path}
	}
	digits := len(match[3])
	if digits != len(match[2]) && match[3][0] != '0' {
		digits = 0
	}
	paths := make([]string, ranks)
	for rank := range paths {
		paths[rank] = fmt.Sprintf("%s.%d.%0*d", match[1], ranks, digits, rank)
	}
	return paths
}

// openAll describes the files of all the ranks, and returns the times that each has written.
func openAll(path string) (files []*file, times []float64, err error) {
	paths := rankFiles(path)
	files = make([]*file, len(paths))
	err = parallel.Each(len(paths), func(i int) (err error) {
		if _, err := stream.File(paths[i]); err != nil && len(paths) > 1 {
			return fmt.Errorf("it is one of the files of %d ranks, but that of rank %d is missing: %w", len(paths), i, err)
		}
		files[i], err = openFile(paths[i])
		return stream.Blame(paths[i], err)
	})
	if err != nil {
		return nil, nil, err
	}
	times = files[0].times
	for _, f := range files {
		times = times[:min(len(times), len(f.times))]
		if !slices.EqualFunc(times, f.times[:len(times)], func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*math.Abs(a) }) {
			return nil, nil, fmt.Errorf("%s and %s differ in their times, so they are of different runs", files[0].Path, f.Path)
		}
	}
	return files, times, nil
}

func steps(path string, _ dataset.Choice) ([]container.Step, error) {
	_, times, err := openAll(path)
	listed := []container.Step{{Name: "0"}}
	for i, time := range times {
		listed = append(listed[:i], container.Step{Name: strconv.Itoa(i), Time: time, HasTime: true})
	}
	listed[0].Files = rankFiles(path)
	return listed, err
}

func open(path, name string, choice dataset.Choice) (*dataset.Data, error) {
	files, times, err := openAll(path)
	if err != nil {
		return nil, err
	}
	step, err := strconv.Atoi(name)
	if err != nil || step < 0 || step >= max(1, len(times)) {
		return nil, fmt.Errorf("it no longer has step %s", name)
	}
	items, err := choice.Resolve(contents(files))
	if err != nil {
		return nil, err
	}
	chosen := selection{numbers: map[string]int{}, names: dataset.ShortNames(items)}
	for _, i := range dataset.Chosen(items) {
		chosen.numbers[items[i].Name] = i + 1
	}
	chosen.named = len(chosen.numbers) > 1 || slices.Contains(choice.Fields, dataset.BlockArray)
	displacement := 1.0
	if choice.HasDisplacement {
		displacement = choice.Displacement
	}
	parts := make([]*dataset.Data, len(files))
	err = parallel.Each(len(files), func(i int) (err error) {
		parts[i], err = files[i].data(chosen, step, displacement)
		return stream.Blame(files[i].Path, err)
	})
	if err != nil {
		return nil, err
	}
	d, err := combine.Parts(parts)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if f.Path != path {
			d.Files = append(d.Files, f.Path)
		}
	}
	if d.Contents = items; len(times) > 0 {
		d.Time, d.HasTime = times[step], true
	}
	return d, nil
}

// contents lists the blocks and sets that are not empty in every file.
func contents(files []*file) (items []dataset.Item) {
	var all []*entity
	totals := map[string]int{}
	for _, f := range files {
		for _, e := range f.entities {
			if e.count > 0 && totals[e.name] == 0 {
				all = append(all, e)
			}
			totals[e.name] += e.count
		}
	}
	slices.SortStableFunc(all, func(a, b *entity) int { return a.order() - b.order() })
	for _, e := range all {
		items = append(items, e.item(totals[e.name]))
	}
	return items
}
