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
type header struct{ Service, Bytes int }

// outcome goes before a reply, and the bytes after it. A failure has neither.
type outcome struct {
	Failure string
	Missing *MissingError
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

func guard[Request, Reply any](l *Library, serve func(*Handle, Request, []byte) (Reply, error)) func(Request, []byte) (Reply, error) {
	number := len(l.services)
	l.services = append(l.services, func(h *Handle, requests *gob.Decoder, dst []byte) (any, error) {
		var request Request
		if err := requests.Decode(&request); err != nil || h == nil {
			return nil, err
		}
		return serve(h, request, dst)
	})
	return func(request Request, dst []byte) (reply Reply, err error) {
		if !canLoad {
			return reply, l.withoutCgo()
		}
		if !l.served {
			panic("dynlib: the package that declares " + l.Name + " must call its Serve from init")
		}
		var result outcome
		err = l.helpers.use(func(p *helper) error {
			result, reply = outcome{}, *new(Reply)
			if err := p.send(header{number, len(dst)}, request); err != nil {
				return err
			}
			if err := p.decoder.Decode(&result); err != nil || result != (outcome{}) {
				return err
			}
			if err := p.decoder.Decode(&reply); err != nil {
				return err
			}
			_, err := io.ReadFull(p.in, dst)
			return err
		})
		switch {
		case err != nil:
			return *new(Reply), err
		case result.Missing != nil:
			return reply, result.Missing
		case result.Failure != "":
			return reply, errors.New(result.Failure)
		}
		return reply, nil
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
