package expected

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Truncations checks that a file is refused as bad input wherever it is cut, unless the cut changes nothing that is read.
func Truncations(t *testing.T, path string) {
	t.Helper()
	const cuts = 23
	whole, err := os.ReadFile(path)
	want, digestErr := Digest(path, dataset.Choice{})
	if err = errors.Join(err, digestErr); err != nil {
		t.Fatal(err)
	}
	for cut := range cuts {
		short, length := filepath.Join(t.TempDir(), filepath.Base(path)), (len(whole)-4)*(cut+1)/cuts
		if err := os.WriteFile(short, whole[:length], 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Digest(short, dataset.Choice{}); !errors.Is(err, fault.ErrInput) && got != want {
			t.Errorf("%d of the %d bytes of %s give %s, %v", length, len(whole), filepath.Base(path), got, err)
		}
	}
}

// Fuzz checks that any content gives, for each thing that can be chosen from it, a result or an error of bad input.
// Its seeds are files in a folder, and the first lends its name.
func Fuzz(f *testing.F, folder string, names ...string) {
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(t.TempDir(), names[0])
		err := os.WriteFile(path, content, 0o600)
		if err == nil {
			err = readEach(path)
		}
		if err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}

func readEach(path string) error {
	const mostItems, mostSamples = 8, 1 << 16 // a few bytes can rightly claim more than a test should read
	all, err := formats.Open([]string{path}, formats.Raw{})
	if err != nil {
		return err
	}
	choices := []dataset.Choice{{}}
	for _, item := range all.Contents[:min(len(all.Contents), mostItems)] {
		choices = append(choices, dataset.Choice{Select: []string{item.Name}})
	}
	for _, choice := range choices {
		one, err := formats.OpenChoice([]string{path}, formats.Raw{}, choice)
		if err == nil && one.Grid.Samples(dataset.OnPoints).Count()+one.Total().Points+one.Total().Cells <= mostSamples {
			_, err = Digest(path, choice)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
