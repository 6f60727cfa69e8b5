package field

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/viewer"
)

// call makes a handler of a function from JSON to JSON, or to a file's bytes. An error goes back as plain text.
func call[In, Out any](answer func(context.Context, In) (Out, error)) http.Handler {
	return download(func(ctx context.Context, question In, w io.Writer) error {
		result, err := answer(ctx, question)
		body, isFile := any(result).([]byte)
		if err == nil && !isFile {
			body, err = json.Marshal(result)
		}
		if err == nil {
			_, _ = w.Write(body) // it fails only if the browser has left
		}
		return err
	})
}

// download is [call] for an answer that is sent as it is written.
func download[In any](write func(context.Context, In, io.Writer) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var question In
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, viewer.MaxMessage))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&question); err != nil {
			http.Error(w, "cannot read the request: "+err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream") // no browser shows this as a page
		body := &watchedWriter{Writer: w}
		switch err := write(r.Context(), question, body); {
		case err == nil:
		case body.begun:
			panic(http.ErrAbortHandler) // the browser then sees a failure, and keeps no half of a file
		case errors.Is(err, fault.ErrInput):
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}

type watchedWriter struct {
	io.Writer
	begun bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.begun = true
	return w.Writer.Write(p)
}

// finite returns nil for the numbers that JSON lacks.
func finite(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}
