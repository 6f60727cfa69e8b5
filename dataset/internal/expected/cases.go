package expected

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// WithH5py runs a script, and returns the folder that it has written its files in.
func WithH5py(t testing.TB, script string) string {
	t.Helper()
	return With(t, "h5py", script)
}

// With is [WithH5py] for a script that needs other modules of Python, which spaces part.
func With(t testing.TB, modules, script string) string {
	t.Helper()
	script, err := filepath.Abs(script)
	if err != nil {
		t.Fatal(err)
	}
	command := testenv.Command(t, testenv.Python(t, strings.Fields(modules)...), script)
	command.Dir = t.TempDir()
	testenv.Output(t, command)
	return command.Dir
}

// Digests compares files in a folder with their [Digest]s. A key is a file's name, and perhaps " select NAME" or
// " field NAME". A digest that starts with "refused: " goes on with a part of the message.
func Digests(t *testing.T, folder string, digests map[string]string) {
	t.Helper()
	for key, want := range digests {
		var choice dataset.Choice
		name, how, _ := strings.Cut(key, " ")
		if chosen, ok := strings.CutPrefix(how, "select "); ok {
			choice.Select = []string{chosen}
		} else if field, ok := strings.CutPrefix(how, "field "); ok {
			choice.Fields = dataset.ArrayNames(field)
		}
		got, err := Digest(filepath.Join(folder, name), choice)
		message, refused := strings.CutPrefix(want, "refused: ")
		if refused && (!errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), message)) || !refused && got != want {
			t.Errorf("%s:\n got %s (%v)\nwant %s", key, got, err, want)
		}
	}
}
