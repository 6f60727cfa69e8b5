//go:build cgo

package h5

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// readAll reads what it can of a file, and returns the errors.
func readAll(path string) (errs []error) {
	root, err := Open(path)
	if err == nil {
		err = root.Walk(func(o *Object) error {
			err := o.Err()
			if o.Kind == DataSet && o.Count() < 1<<16 {
				_, err = o.Value()
			}
			if err != nil {
				errs = append(errs, err)
			}
			return nil
		})
	}
	if err != nil {
		errs = append(errs, err)
	}
	return errs
}

// FuzzDamage changes some bytes of a file whose format has no checksums, which often crashes the library. This process
// must live on, and still read a sound file.
func FuzzDamage(f *testing.F) {
	folder := layouts(f)
	sound := must(os.ReadFile(filepath.Join(folder, "small.h5")))
	for seed := range uint64(20) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		path := filepath.Join(folder, "damaged.h5")
		if err := os.WriteFile(path, damaged(sound, seed), 0o600); err != nil {
			t.Fatal(err)
		}
		readAll(path)
		if errs := readAll(filepath.Join(folder, "small.h5")); errs != nil {
			t.Errorf("the sound file now gives %v", errs)
		}
	})
}

// damaged changes a few bytes that lie near others that are not zero, since much of a small file is padding.
func damaged(sound []byte, seed uint64) []byte {
	random, file := rand.New(rand.NewPCG(seed, 0)), bytes.Clone(sound)
	for changes := 1 + random.IntN(4); changes > 0; {
		if at := random.IntN(len(file) - 8); file[at] != 0 {
			file[at+random.IntN(8)] ^= byte(1 + random.IntN(255))
			changes--
		}
	}
	return file
}
