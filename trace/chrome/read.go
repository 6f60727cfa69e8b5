package chrome

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/oriel-hpc/oriel/trace"
)

// ErrNotTrace is the error for input that holds no list of trace events.
var ErrNotTrace = errors.New("it holds no trace events")

// event is the fields of a trace event that matter here. Tools write ids and numbers as strings too.
type event struct {
	Phase    string          `json:"ph"`
	Name     string          `json:"name"`
	Process  any             `json:"pid"`
	Thread   any             `json:"tid"`
	Time     json.Number     `json:"ts"`
	Duration json.Number     `json:"dur"`
	Args     json.RawMessage `json:"args"`
}

// Read reads the spans (X events, and pairs of B and E) of a trace in array or object form, or as many as
// come before any damage. Each thread that has spans becomes a rank.
func Read(in io.Reader) (*trace.Trace, error) {
	r := &reader{decoder: json.NewDecoder(transform.NewReader(in, unicode.BOMOverride(transform.Nop))), spans: newSpans()}
	r.decoder.UseNumber()
	err := r.document()
	switch {
	case r.decoder.InputOffset() == 0:
		return nil, ErrNotTrace // nor any JSON, of which the decoder's words would only puzzle
	case r.events == 0 && err != nil:
		return nil, fmt.Errorf("%w (%w)", ErrNotTrace, err)
	case r.events == 0 && !r.isObject:
		return nil, ErrNotTrace
	}
	t := r.spans.finish(err != nil)
	if err != nil {
		t.Problemf("the file is cut short or damaged after %d trace events (%v), and the rest is missing", r.events, err)
	}
	return t, nil
}

type reader struct {
	decoder  *json.Decoder
	spans    *spans
	events   int
	isObject bool // and has the key traceEvents
}

func (r *reader) document() error {
	switch token, err := r.decoder.Token(); token {
	case json.Delim('['):
		// The format lets a tool that cannot know when it will end leave this list open, after a comma or not.
		if err = r.list(); errors.Is(err, io.EOF) {
			return nil
		}
		return err
	case json.Delim('{'):
		return r.object()
	default:
		return err
	}
}

func (r *reader) object() error {
	for r.decoder.More() {
		key, err := r.decoder.Token()
		if err != nil {
			return err
		}
		if key == "traceEvents" {
			err = r.member()
		} else {
			var value json.RawMessage
			if err = r.decoder.Decode(&value); key == "otherData" {
				r.spans.extension, r.spans.badExtension = readExtension(value)
			}
		}
		if err != nil {
			return err
		}
	}
	_, err := r.decoder.Token()
	return err
}

func (r *reader) member() error {
	token, err := r.decoder.Token()
	if token != json.Delim('[') {
		return errors.Join(err, errors.New("traceEvents is no list"))
	}
	r.isObject = true
	return r.list()
}

func (r *reader) list() error {
	for r.decoder.More() {
		var e event
		err := r.decoder.Decode(&e)
		if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
			return err
		}
		if e.Phase != "" {
			r.events++
			r.spans.add(&e)
		}
	}
	_, err := r.decoder.Token()
	return err
}
