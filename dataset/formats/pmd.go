package formats

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// pmdName is what WarpX and PIConGPU call the file that names their series for ParaView.
const pmdName = "paraview.pmd"

// followPMD returns the name of the openPMD series that a .pmd file holds, given the file or its folder.
// Any other path is returned as it is.
func followPMD(path string) (string, error) {
	pointer := path
	if filepath.Ext(path) != ".pmd" {
		pointer = filepath.Join(path, pmdName)
	}
	if info, err := os.Stat(pointer); err != nil || !info.Mode().IsRegular() {
		return path, nil
	}
	file, err := os.Open(pointer)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 4096))
	name, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimLeft(string(text), "\ufeff \t\r\n"), "\r", "\n"), "\n")
	if name = strings.TrimSpace(name); err != nil || name == "" {
		return "", fmt.Errorf("%s does not name a series, such as data_%%T.h5", pointer)
	}
	return stream.Beside(pointer, name), nil
}
