package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

// The blocks tile a landscape, 10 by 5. Each holds side×side heights from 0 to 1, as little-endian float32.
const (
	columns, rows = 10, 5
	blockCount    = columns * rows
	side          = 128
	blockValues   = side * side
)

type block struct {
	Index   int
	Heights []float32
}

// position returns where a sample of a block lies, with the landscape 2 wide and centred on the origin.
func position(index, sample int) (x, y float64) {
	const spacing = 2.0 / (columns * side)
	return float64(index%columns*side+sample%side)*spacing - 1, float64(index/columns*side+sample/side)*spacing - 0.5
}

type blockFile struct {
	Path  string
	Index int
}

func (f blockFile) read(heights []float32) error {
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return err
	}
	if len(data) != 4*len(heights) {
		return fmt.Errorf("%s has %d bytes, but a block has %d", f.Path, len(data), 4*len(heights))
	}
	_, err = binary.Decode(data, binary.LittleEndian, heights)
	return err
}

func (f blockFile) writeIfMissing() error {
	if _, err := os.Stat(f.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var data []byte
	for sample := range blockValues {
		x, y := position(f.Index, sample)
		radius := math.Hypot(x, y)
		height := 0.5 + 0.5*math.Cos(18*radius)*math.Exp(-2*radius)
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(height)))
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(f.Path, data, 0o666)
}
