package chrome

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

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
	Time     number          `json:"ts"`
	Duration number          `json:"dur"`
	Args     json.RawMessage `json:"args"`
}

// A number is the text of any value, so that one that is no number spoils only its own event.
type number string

func (n *number) UnmarshalJSON(text []byte) error {
	if string(text) != "null" {
		*n = number(bytes.Trim(text, `" `))
	}
	return nil
}

// Read reads the spans (X events, and pairs of B and E) of a trace in array or object form, or as many as
// come before any damage. Each thread that has spans becomes a rank.
func Read(in io.Reader) (*trace.Trace, error) {
	text := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	r := &reader{text: text, decoder: json.NewDecoder(text), spans: newSpans()}
	r.decoder.UseNumber()
	err := r.document()
	switch {
	case r.decoder.InputOffset() == 0:
		return nil, fmt.Errorf("%w (JSON would start with [ or {)", ErrNotTrace) // the decoder's words would only puzzle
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
	text     io.Reader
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
			if r.skipTrailingComma() {
				break
			}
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

// skipTrailingComma allows a comma before the list's ], as a tool that writes one after each event leaves it.
// A decoder cannot go on after an error, so a new one is led into an empty list.
func (r *reader) skipTrailingComma() bool {
	buffered, _ := io.ReadAll(r.decoder.Buffered()) // from memory
	rest := bytes.TrimLeft(buffered, ", \t\r\n")
	if !bytes.HasPrefix(rest, []byte("]")) {
		return false
	}
	lead := []string{"["}
	if r.isObject {
		lead = []string{"{", `"traceEvents":`, "["}
	}
	r.decoder = json.NewDecoder(io.MultiReader(strings.NewReader(strings.Join(lead, "")), bytes.NewReader(rest), r.text))
	for range lead {
		_, _ = r.decoder.Token() // these are known to be valid
	}
	return true
}
