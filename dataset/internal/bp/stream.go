package bp

import (
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/dynlib"
	"github.com/oriel-hpc/oriel/internal/fault"
)

const (
	modeDeferred    = 4
	stepNotReady    = 1
	stepEndOfStream = 2
)

// Stream is a reader of the engine SST, in a process of its own. It sees each step once, and can save it as a frame.
type Stream struct{ *dynlib.Process }

// NewStream is not yet connected.
func NewStream() (Stream, error) {
	p, err := library.NewProcess()
	return Stream{p}, err
}

// Connect opens the stream of a name, whose contact file is there. It waits until the writer takes new readers.
func (s Stream) Connect(name string) error {
	lacked, err := connectStream(s.Process, name)
	if lacked != "" {
		return fault.Inputf("the stream's writer sends by %s, which this ADIOS2 lacks; set %s to the writer's own libadios2_c.so, "+
			"or give the writer the parameter DataTransport=WAN, and start it again", lacked, library.Variable)
	}
	return err
}

// Next leaves the present step, and waits a moment for another. It returns nil if none has come, and io.EOF if none will.
// The step has no values but the single ones.
func (s Stream) Next() (*Step, error) {
	next, err := advanceStream(s.Process, true)
	switch {
	case err == nil && next.Status == stepEndOfStream:
		return nil, io.EOF
	case err != nil || next.Status == stepNotReady:
		return nil, err
	}
	return &Step{Number: next.Number, Variables: next.Variables}, nil
}

// Save writes the present step into a file that exists, and leaves it. A file that will be reused stays mapped.
func (s Stream) Save(path string, reused bool) error {
	_, err := saveStream(s.Process, saveRequest{path, reused})
	return err
}

// Close tells the writer that this reader has left, unless that takes long.
func (s Stream) Close() {
	defer time.AfterFunc(2*time.Second, s.Kill).Stop()
	_, _ = closeStream(s.Process, true) // a writer copes with a reader that vanishes
	s.Process.Close()
}

// streamReader is the state of a stream's process.
var streamReader struct {
	*engine
	inStep    bool
	variables []*Variable
	mapped    map[string][]byte
}

var otherTransport = regexp.MustCompile(`writer is using the (\w+) DataPlane`)

var connectStream = dynlib.GuardIn(library, func(c *dynlib.Handle, name string) (lackedTransport string, err error) {
	e := &engine{c: c, adios: c.Call("adios2_init_serial")}
	e.io = c.Call("adios2_declare_io", e.adios, "oriel")
	c.Call("adios2_set_engine", e.io, "SST")
	// The library would otherwise go on sending what was read of one step for all later ones, wanted or not.
	c.Call("adios2_set_parameters", e.io, "OpenTimeoutSecs=1,SpeculativePreloadMode=OFF")
	if e.state = c.Call("adios2_open", e.io, name, modeRead); e.state == 0 {
		if match := otherTransport.FindStringSubmatch(printed()); match != nil {
			return match[1], nil
		}
		return "", errors.New("its writer does not answer")
	}
	streamReader.engine, streamReader.mapped = e, map[string][]byte{}
	return "", nil
})

type streamStep struct {
	Status    int32
	Number    int
	Variables []*Variable
}

var errWriterLost = errors.New("its writer has gone")

func leaveStreamStep() error {
	r := &streamReader
	if wasIn := r.inStep; wasIn {
		if r.inStep = false; r.c.Int("adios2_end_step", r.state) != 0 {
			return errWriterLost
		}
	}
	return nil
}

var advanceStream = dynlib.GuardIn(library, func(c *dynlib.Handle, _ bool) (next streamStep, err error) {
	const moment float32 = 0.2
	r := &streamReader
	if err := leaveStreamStep(); err != nil {
		return next, err
	}
	printed() // warnings must not fill the pipe
	if c.Int("adios2_begin_step", r.state, stepModeRead, moment, &next.Status) != 0 || next.Status == stepOtherError {
		return next, errWriterLost
	}
	if r.inStep = next.Status == stepOK; !r.inStep {
		return next, nil
	}
	c.Call("adios2_current_step", &r.Step, r.state)
	r.variables, err = r.engine.variables()
	return streamStep{stepOK, r.Step, r.variables}, err
})

var closeStream = dynlib.GuardIn(library, func(*dynlib.Handle, bool) (bool, error) {
	if streamReader.engine != nil && leaveStreamStep() == nil {
		streamReader.close()
	}
	return true, nil
})

type saveRequest struct {
	Path   string
	Reused bool
}

var saveStream = dynlib.GuardIn(library, func(_ *dynlib.Handle, request saveRequest) (bool, error) {
	r := &streamReader
	f, size, err := r.planFrame(r.variables)
	if err != nil {
		return false, err
	}
	file, err := os.OpenFile(request.Path, os.O_RDWR, 0)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if err := gob.NewEncoder(io.NewOffsetWriter(file, size)).Encode(f); err != nil {
		return false, err
	}
	memory, err := mapFrame(file, size, request.Reused)
	if err != nil {
		return false, err
	}
	binary.LittleEndian.PutUint64(memory, uint64(size))
	if err = r.fillFrame(f, memory); !request.Reused {
		err = errors.Join(err, unix.Msync(memory, unix.MS_SYNC), unix.Munmap(memory))
	}
	return true, errors.Join(err, leaveStreamStep())
})

// mapFrame keeps the mapping of a file that is reused, since the faults of a new one cost more than the copy.
func mapFrame(file *os.File, size int64, reused bool) ([]byte, error) {
	old := streamReader.mapped[file.Name()]
	if int64(len(old)) >= size {
		return old, nil
	}
	if old != nil {
		_ = unix.Munmap(old) // it is a mapping
		delete(streamReader.mapped, file.Name())
	}
	memory, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err == nil && reused {
		streamReader.mapped[file.Name()] = memory
	}
	return memory, err
}

// planFrame gives each array its place, and returns where the last ends.
func (e *engine) planFrame(variables []*Variable) (f *frame, size int64, err error) {
	const alignment = 64
	f, size = &frame{Variables: variables, Arrays: map[string]savedArray{}}, alignment
	if f.Attributes, err = e.attributes(attributesRequest{IsPrefix: true}); err != nil {
		return nil, 0, err
	}
	for _, v := range variables {
		if v.Type == "" || v.IsNumber() {
			continue
		}
		var a savedArray
		if a.Blocks, err = e.blocks(v.Name); err != nil {
			return nil, 0, err
		}
		for _, box := range a.boxes(v) {
			if err := checkCounts(v.Name, box.Count); err != nil {
				return nil, 0, err
			}
			a.Offsets = append(a.Offsets, size)
			size += (int64(box.Size()*v.Type.Size()) + alignment - 1) / alignment * alignment
		}
		f.Arrays[v.Name] = a
	}
	return f, size, nil
}

// fillFrame asks for all arrays at once, so that the library fetches them from all the writer's ranks side by side.
func (e *engine) fillFrame(f *frame, memory []byte) error {
	for _, v := range f.Variables {
		a, handle := f.Arrays[v.Name], e.c.Call("adios2_inquire_variable", e.io, v.Name)
		for i, offset := range a.Offsets {
			box, written := a.boxes(v)[i], 0
			dst := memory[offset:][:box.Size()*v.Type.Size()]
			if len(dst) == 0 {
				continue
			}
			if v.Local {
				e.c.Call("adios2_set_block_selection", handle, i)
			} else {
				for _, b := range a.Blocks {
					written += b.Size()
				}
				if e.c.Call("adios2_set_selection", handle, len(box.Count), box.Start, box.Count); written != box.Size() {
					clear(dst)
					fillMissing(dst, v.Type)
				}
			}
			if e.c.Int("adios2_get", e.state, handle, uintptr(unsafe.Pointer(&dst[0])), modeDeferred) != 0 {
				return fmt.Errorf("%q cannot be read: ADIOS2 says %.200q", v.Name, complaint())
			}
		}
	}
	if e.c.Int("adios2_perform_gets", e.state) != 0 {
		return fmt.Errorf("%w, or its values cannot be read: ADIOS2 says %.200q", errWriterLost, complaint())
	}
	return nil
}
