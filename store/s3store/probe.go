package s3store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/assaybench/assay/store"
)

// probePrefix begins with a dot, as no key of a store does.
const probePrefix = ".probe/"

// probe checks that the server enforces conditional creates.
func (b *bucket) probe(ctx context.Context) error {
	key := probePrefix + rand.Text()
	outer, inner := b.overlapCreates(ctx, key)
	if status(outer) == http.StatusForbidden && status(inner) == http.StatusForbidden {
		// Writes elsewhere might be allowed, but nothing has shown that they are safe.
		b.readOnly = fmt.Errorf("the store was opened read-only, since these credentials may not write under %s: %w", probePrefix, inner)
		return nil
	}
	// Credentials that may not delete leave a few bytes, which the lifecycle rule removes.
	defer func() { _ = b.remove(ctx, key) }()
	for _, err := range []error{outer, inner} {
		if status(err) == http.StatusNotImplemented {
			return b.unsafe("it does not implement them")
		}
		if err != nil && !errors.Is(err, store.ErrExists) {
			return b.failure("testing conditional writes at", key, err)
		}
	}
	switch {
	case outer == nil && inner == nil:
		return b.unsafe("it let two writers create the same file")
	case outer != nil && inner != nil:
		return b.unsafe("it let nobody create a new file")
	}
	return nil
}

func (b *bucket) unsafe(evidence string) error {
	return b.failure("refusing", "", fmt.Errorf(
		"the server does not enforce conditional writes (If-None-Match): %s; upgrade it, or keep the store elsewhere", evidence))
}

// overlapCreates makes one whole create between the headers and the body of
// another. Two in a row would miss a server that tests the condition when a
// request arrives and writes when it ends, and a free race would catch it only by luck.
func (b *bucket) overlapCreates(ctx context.Context, key string) (outer, inner error) {
	paused, resume := make(chan struct{}), make(chan struct{})
	notifyPaused := sync.OnceFunc(func() { close(paused) })
	pause := sync.OnceFunc(func() {
		notifyPaused()
		select {
		case <-resume:
		case <-time.After(time.Second): // The server may be holding the inner create until this one ends.
		}
	})
	var running sync.WaitGroup
	running.Go(func() {
		defer notifyPaused()
		outer = b.create(ctx, key, []byte("outer"), func(o *s3.Options) { o.HTTPClient = pausingClient{o.HTTPClient, pause} })
	})
	<-paused
	inner = b.create(ctx, key, []byte("inner"))
	close(resume)
	running.Wait()
	return outer, inner
}

// A pausingClient calls pause between sending a request's headers and its body.
type pausingClient struct {
	s3.HTTPClient
	pause func()
}

func (c pausingClient) Do(request *http.Request) (*http.Response, error) {
	request.Body = pausingBody{request.Body, c.pause}
	return c.HTTPClient.Do(request)
}

type pausingBody struct {
	io.ReadCloser
	pause func()
}

func (b pausingBody) Read(p []byte) (int, error) {
	b.pause()
	return b.ReadCloser.Read(p)
}
