package dynlib

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"sync"
)

// state is what a library has beyond its description.
type state struct {
	loaded func() (*Handle, error)
	find   func(bool) (Found, error)
	// services are numbered alike in a program and in its helpers, since those are the same binary.
	services []service
	served   bool
	helpers  pool
}

// A service decodes its request, and then works on it with the library, unless that is nil.
type service func(h *Handle, requests *gob.Decoder, dst []byte) (reply any, err error)

func (l *Library) prepare() {
	l.state = &state{loaded: sync.OnceValues(l.search), helpers: newPool(l.Name)}
	l.find = Guard(l, func(h *Handle, _ bool) (Found, error) { return h.Found, nil })
}

// header goes before a request.
type header struct {
	Service, Bytes int
	// Unwatched lets the call take any time and memory.
	Unwatched bool
}

// outcome goes before a reply, and the bytes after it. A failure has neither.
type outcome struct {
	Failure string
	Missing *MissingError
}

func (o outcome) err() error {
	switch {
	case o.Missing != nil:
		return o.Missing
	case o.Failure != "":
		return errors.New(o.Failure)
	}
	return nil
}

// Guard returns a function that runs serve in a helper, and turns a crash or an endless loop there into an error. It is
// for the declarations of package variables. Requests and replies travel by encoding/gob, and errors as their text.
//
// Any helper may get any call, and a new helper may replace one between two calls. So a request says all that is needed,
// and what serve keeps between calls, such as open files, is only a cache.
func Guard[Request, Reply any](l *Library, serve func(*Handle, Request) (Reply, error)) func(Request) (Reply, error) {
	run := guard(l, func(h *Handle, request Request, _ []byte) (Reply, error) { return serve(h, request) })
	return func(request Request) (Reply, error) { return run(request, nil) }
}

// GuardRead is [Guard] for a function that fills a buffer, which travels as it is.
func GuardRead[Request any](l *Library, serve func(h *Handle, request Request, dst []byte) error) func(request Request, dst []byte) error {
	run := guard(l, func(h *Handle, request Request, dst []byte) (bool, error) { return true, serve(h, request, dst) })
	return func(request Request, dst []byte) error {
		_, err := run(request, dst)
		return err
	}
}

// register returns the number of a new service.
func register[Request, Reply any](l *Library, serve func(*Handle, Request, []byte) (Reply, error)) int {
	l.services = append(l.services, func(h *Handle, requests *gob.Decoder, dst []byte) (any, error) {
		var request Request
		if err := requests.Decode(&request); err != nil || h == nil {
			return nil, err
		}
		return serve(h, request, dst)
	})
	return len(l.services) - 1
}

// exchange makes one call. An error means that the helper is lost.
func exchange[Reply any](p *helper, h header, request any, dst []byte) (reply Reply, result outcome, err error) {
	if err = p.send(h, request); err == nil {
		err = p.decoder.Decode(&result)
	}
	if err != nil || result != (outcome{}) {
		return reply, result, err
	}
	if err = p.decoder.Decode(&reply); err == nil {
		_, err = io.ReadFull(p.in, dst)
	}
	return reply, result, err
}

func guard[Request, Reply any](l *Library, serve func(*Handle, Request, []byte) (Reply, error)) func(Request, []byte) (Reply, error) {
	number := register(l, serve)
	return func(request Request, dst []byte) (reply Reply, err error) {
		if !canLoad {
			return reply, l.withoutCgo()
		}
		if !l.served {
			panic("dynlib: the package that declares " + l.Name + " must call its Serve from init")
		}
		var result outcome
		err = l.helpers.use(func(p *helper) (err error) {
			reply, result, err = exchange[Reply](p, header{Service: number, Bytes: len(dst)}, request, dst)
			return err
		})
		if err != nil {
			return *new(Reply), err
		}
		return reply, result.err()
	}
}

// answer runs one service in a helper.
func (l *Library) answer(s service, requests *gob.Decoder, dst []byte) (reply any, result outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			result.Failure = fmt.Sprintf("the %s library could not read it: %v", l.Name, cause)
		}
	}()
	h, err := l.Load()
	errors.As(err, &result.Missing)
	if reply, err = s(h, requests, dst); err != nil {
		result.Failure = err.Error()
	}
	return reply, result
}
