package git

import (
	"bufio"
	"context"
	"crypto/sha1" //nolint:gosec // Git names objects with it.
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A reader is one long-lived "git cat-file --batch", used by one caller at a time.
type reader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (r *Repo) startReader(ctx context.Context) (*reader, error) {
	cmd := r.onObjects(context.WithoutCancel(ctx), "cat-file", "--batch")
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, failure(cmd, err, "")
	}
	return &reader{cmd: cmd, in: in, out: bufio.NewReaderSize(out, 1<<16)}, nil
}

func (rd *reader) kill() { _ = rd.cmd.Process.Kill() }

func (rd *reader) stop() {
	rd.kill()
	_ = rd.cmd.Wait()
}

// A readerPool keeps idle readers.
type readerPool struct {
	// busy bounds the readers: more than one for each core would only unpack the same delta bases again.
	busy chan struct{}

	mu     sync.Mutex
	idle   []*reader
	closed bool
}

func newReaderPool() *readerPool {
	return &readerPool{busy: make(chan struct{}, max(2, runtime.GOMAXPROCS(0)))}
}

func (p *readerPool) take() *reader {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	rd := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return rd
}

func (p *readerPool) put(rd *reader) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		rd.stop()
		return
	}
	p.idle = append(p.idle, rd)
}

func (p *readerPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, rd := range p.idle {
		rd.stop()
	}
	p.idle, p.closed = nil, true
}

// read returns an object of the wanted kind, checked against its id.
func (r *Repo) read(ctx context.Context, id ID, kind string, limit int64, buffer []byte) (content []byte, err error) {
	r.readEach(ctx, []ID{id}, kind, limit, buffer, func(_ ID, data []byte, fault error) bool {
		content, err = data, fault
		return true
	})
	return content, err
}

// maxRequests is how many objects are asked for at once. The requests fit in the
// smallest pipe, so writing them never waits for answers to be read.
const maxRequests = 60

// readEach shows visit each object in turn. One that fits in the buffer is written over it.
func (r *Repo) readEach(ctx context.Context, ids []ID, kind string, limit int64, buffer []byte, visit func(ID, []byte, error) bool) {
	for more := true; more && len(ids) > 0; {
		asked := ids[:min(len(ids), maxRequests)]
		err := r.withReader(ctx, func(rd *reader) error {
			var requests []byte
			for _, id := range asked {
				requests = append(requests, r.request(id)...)
			}
			if _, err := rd.in.Write(requests); err != nil {
				return err
			}
			for _, id := range asked {
				content, inStep, err := rd.answer(r.newHash(), id, kind, limit, buffer)
				if !inStep {
					return err
				}
				ids, more = ids[1:], more && visit(id, content, about(kind, id, err))
			}
			return nil
		})
		// The objects after one that cost a reader are asked for again, from the next.
		if err != nil && more {
			ids, more = ids[1:], visit(ids[0], nil, about(kind, ids[0], err))
		}
	}
}

func about(kind string, id ID, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", kind, id, err)
}

// withReader lends work a reader that dies with ctx. If work fails the reader may owe an answer, so it is not kept.
func (r *Repo) withReader(ctx context.Context, work func(*reader) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case r.readers.busy <- struct{}{}:
		defer func() { <-r.readers.busy }()
	case <-ctx.Done():
		return ctx.Err()
	}
	rd := r.readers.take()
	if rd == nil {
		if rd, err = r.startReader(ctx); err != nil {
			return err
		}
	}
	unwatch := context.AfterFunc(ctx, rd.kill)
	if err = work(rd); unwatch() && err == nil {
		r.readers.put(rd)
		return nil
	}
	switch rd.stop(); {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errEndedEarly) && rd.cmd.ProcessState.Exited():
		// Git gives up on an object that it cannot unpack.
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return err
}

// request returns the line that asks for an object. Anything but a full id asks for one that cannot exist.
func (r *Repo) request(id ID) string {
	length := 2 * sha1.Size
	if r.sha256 {
		length = 2 * sha256.Size
	}
	if len(id) != length || !isHex(string(id)) {
		return strings.Repeat("0", length) + "\n"
	}
	return string(id) + "\n"
}

var errEndedEarly = errors.New("git cat-file ended early")

// answer reads the answer to one request. It also reports whether all of it was consumed.
func (rd *reader) answer(sum hash.Hash, id ID, kind string, limit int64, buffer []byte) (content []byte, inStep bool, err error) {
	header, err := rd.out.ReadString('\n')
	if err != nil {
		return nil, false, errEndedEarly
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return nil, true, ErrMissing
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	switch {
	case err != nil:
		return nil, false, fmt.Errorf("%w: %w", ErrCorrupt, err)
	case fields[1] != kind:
		return nil, false, fmt.Errorf("is a %s: %w", fields[1], ErrCorrupt)
	case size > limit:
		return nil, false, ErrTooLarge
	}
	if content = buffer[:0]; content == nil {
		content = []byte{}
	}
	// The size is only what the object claims, so memory is taken as the bytes arrive.
	const step = 16 << 20
	for left := size; left > 0; left -= step {
		at, more := len(content), int(min(left, step))
		content = slices.Grow(content, more)[:at+more]
		if _, err := io.ReadFull(rd.out, content[at:]); err != nil {
			return nil, false, errEndedEarly
		}
	}
	if _, err := rd.out.Discard(1); err != nil {
		return nil, false, errEndedEarly
	}
	_, _ = fmt.Fprintf(sum, "%s %d\x00", kind, size)
	if _, _ = sum.Write(content); hex.EncodeToString(sum.Sum(nil)) != string(id) {
		// Git may have sent more or less than it announced.
		return nil, false, ErrCorrupt
	}
	return content, true, nil
}

func (r *Repo) newHash() hash.Hash {
	if r.sha256 {
		return sha256.New()
	}
	return sha1.New() //nolint:gosec // Git names objects with it.
}

func isHex(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdef") == "" }
